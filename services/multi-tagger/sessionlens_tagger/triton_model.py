"""Copied into a model repository as model.py. It runs inside Triton, without SessionLens."""

import os
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnxruntime
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, _arguments: dict[str, str]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 4
        self._model = onnxruntime.InferenceSession(
            Path(__file__).with_name("model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._outputs = [output.name for output in self._model.get_outputs()]

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Any) -> Any:
        """Alone, so that neither its numbers nor its failure touch its batch-mates."""
        try:
            feed = {tensor.name(): tensor.as_numpy() for tensor in request.inputs()}
            values = self._model.run(self._outputs, feed)
        except Exception as error:
            return triton.InferenceResponse(error=triton.TritonError(type(error).__name__))
        return triton.InferenceResponse(list(map(triton.Tensor, self._outputs, values)))
