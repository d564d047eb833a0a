"""Lays bundles out as a Triton model repository."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from sessionlens_common.bundle import Bundle

Runner = Literal["onnxruntime", "python"]

_TYPES = {"tensor(int64)": "TYPE_INT64", "tensor(float)": "TYPE_FP32"}


@dataclass(frozen=True)
class Served:
    file: Path
    name: str
    version: str  # the bundle's, in decimal, since Triton's versions are integers


def served(bundle: Bundle) -> list[Served]:
    files = [
        Path(part, file)
        for part, described in bundle.manifest.parts.items()
        for file in described.files
        if file.endswith(".onnx")
    ]
    version = str(int(bundle.version, 16))
    return [Served(bundle.path / f, "_".join(f.with_suffix("").parts), version) for f in files]


def export(bundles: Iterable[Bundle], out: Path, runner: Runner, gpu: bool = False) -> None:
    """Add these bundles to a repository. The versions already in it stay, for a roll-back."""
    versions = defaultdict(list)
    for model in (model for bundle in bundles for model in served(bundle)):
        versions[model.name].append(model)
    for name, models in versions.items():
        folder = out / name
        folder.mkdir(parents=True, exist_ok=True)
        for model in models:
            if not (folder / model.version).exists():
                # Triton may be polling, and must not find half a model.
                with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
                    staged = Path(scratch, model.version)
                    staged.mkdir()
                    shutil.copyfile(model.file, staged / "model.onnx")
                    shutil.copyfile(
                        Path(__file__).with_name("triton_model.py"), staged / "model.py"
                    )
                    staged.rename(folder / model.version)
        config = _config(sorted(folder.glob("*/model.onnx")), runner, gpu)
        (folder / "config.pbtxt").write_text(config, encoding="utf-8")


def _config(files: Sequence[Path], runner: Runner, gpu: bool) -> str:
    from sessionlens_common.onnx import open_model

    # The ONNX Runtime backend joins requests into one tensor, and dynamic int8 takes its scale
    # from the whole tensor. Our Python model runs each request of a batch alone.
    batched = runner == "python" or not any(b"DynamicQuantize" in f.read_bytes() for f in files)
    ragged = ", allow_ragged_batch: true" if runner == "python" else ""

    def tensors(described: Iterable[Any], more: str = "") -> str:
        return ",\n".join(
            f'  {{ name: "{t.name}", data_type: {_TYPES[t.type]}, dims: {dims(t.shape)}{more} }}'
            for t in described
        )

    def dims(shape: Sequence[object]) -> list[int]:
        # ONNX Runtime's backend wants fixed sizes stated; Python's can leave room for any version.
        sizes = [n if isinstance(n, int) and runner != "python" else -1 for n in shape]
        return sizes[1:] if batched else sizes

    model = open_model(files[0])
    lines = [
        f'backend: "{runner}"',
        f"max_batch_size: {32 if batched else 0}",
        "version_policy: { all: {} }",
        f"input [\n{tensors(model.get_inputs(), ragged)}\n]",
        f"output [\n{tensors(model.get_outputs())}\n]",
        f"instance_group [{{ kind: {'KIND_GPU' if gpu else 'KIND_CPU'} }}]",
    ]
    if batched:
        lines.append("dynamic_batching {}")
    if runner == "onnxruntime":
        lines.append('parameters { key: "intra_op_thread_count", value: { string_value: "1" } }')
    return "\n".join(lines) + "\n"
