"""The model back end that calls Triton."""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

import grpc
from tritonclient.grpc import MAX_GRPC_MESSAGE_SIZE, InferInput
from tritonclient.grpc.aio import InferenceServerClient
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from sessionlens_common.analyser import Tensors
from sessionlens_common.bundle import Bundle
from sessionlens_common.errors import Unavailable
from sessionlens_tagger.triton_repository import served

TIMEOUT_SECONDS = 30
IN_FLIGHT = 8  # for each batch, so that a live turn waits behind few bulk ones
_ITS_OWN_FAULT = {str(grpc.StatusCode.INTERNAL), str(grpc.StatusCode.INVALID_ARGUMENT)}


class TritonBackend:
    """Made on the event loop, where its client lives. `run` is called from worker threads."""

    def __init__(self, address: str, bundles: Iterable[Bundle]) -> None:
        self._loop = asyncio.get_running_loop()
        self._models = {m.file: m for bundle in bundles for m in served(bundle)}
        self._client = InferenceServerClient(
            address,
            channel_args=[
                ("grpc.enable_http_proxy", 0),  # token ids are speech
                ("grpc.max_reconnect_backoff_ms", 2000),  # the default grows to two minutes
                ("grpc.max_receive_message_length", MAX_GRPC_MESSAGE_SIZE),
            ],
        )

    def run(self, model: Path, requests: Sequence[Tensors]) -> list[Tensors]:
        return asyncio.run_coroutine_threadsafe(self._run(model, requests), self._loop).result()

    async def check(self) -> None:
        for file in self._models:
            await self._require_ready(file)

    async def close(self) -> None:
        await self._client.close()

    async def _run(self, file: Path, requests: Sequence[Tensors]) -> list[Tensors]:
        room = asyncio.Semaphore(IN_FLIGHT)

        async def ask(request: Tensors) -> Tensors:
            async with room:
                return await self._infer(file, request)

        asked = [asyncio.create_task(ask(request)) for request in requests]
        try:
            return await asyncio.gather(*asked)
        except InferenceServerException as error:
            if error.status() not in _ITS_OWN_FAULT:
                raise Unavailable(f"Triton ({error.status()})") from None
            await self._require_ready(file)  # a dying model also answers "internal error"
            raise
        finally:
            for task in asked:
                task.cancel()

    async def _infer(self, file: Path, request: Tensors) -> Tensors:
        model = self._models[file]
        inputs = [
            InferInput(name, value.shape, np_to_triton_dtype(value.dtype)).set_data_from_numpy(
                value
            )
            for name, value in request.items()
        ]
        answer = await self._client.infer(
            model.name, inputs, model.version, client_timeout=TIMEOUT_SECONDS
        )
        return {out.name: answer.as_numpy(out.name) for out in answer.get_response().outputs}

    async def _require_ready(self, file: Path) -> None:
        model = self._models[file]
        try:
            ready = await self._client.is_model_ready(model.name, model.version, client_timeout=2)
        except InferenceServerException as error:
            fix = "start it, or correct SESSIONLENS_TRITON"
            raise Unavailable(f"Triton does not answer ({error.status()}): {fix}") from None
        if not ready:
            raise Unavailable(
                f"Triton has not loaded {model.name} version {model.version}: "
                "run `sessionlens export-triton` into its model repository"
            )
