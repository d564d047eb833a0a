"""The in-process model back end."""

import threading
from collections.abc import Sequence
from pathlib import Path

import onnxruntime

from sessionlens_common.analyser import Tensors

onnxruntime.disable_telemetry_events()  # Windows' own tracing ignores ORT_DISABLE_TELEMETRY


def open_model(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # A turn is too small to share among threads: they would spin, and cost more than they save.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it plans afresh for each length, and turns have many
    options.log_severity_level = 4  # its error log can quote input values
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class OnnxBackend:
    """Runs each request alone, since int8 scales would otherwise depend on its batch-mates."""

    def __init__(self) -> None:
        self._models: dict[Path, onnxruntime.InferenceSession] = {}
        self._loading = threading.Lock()

    def run(self, model: Path, requests: Sequence[Tensors]) -> list[Tensors]:
        if model not in self._models:  # a model that is loaded never waits for one that is not
            with self._loading:
                if model not in self._models:
                    self._models[model] = open_model(model)
        session = self._models[model]
        names = [output.name for output in session.get_outputs()]
        return [dict(zip(names, session.run(names, feed), strict=True)) for feed in requests]
