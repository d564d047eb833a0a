"""Where the speech models are kept, and fetching them from their makers."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sessionlens_common.errors import UserError

SEGMENTER = "onnx-community/pyannote-segmentation-3.0"
VOICE_PACKAGE = "Resemblyzer==0.1.4"


@dataclass(frozen=True)
class Models:
    folder: Path
    size: str  # Whisper's, as in openai/whisper-SIZE

    @property
    def whisper(self) -> Path:
        return self.folder / f"whisper-{self.size}"

    @property
    def segmenter(self) -> Path:
        return self.folder / "segmenter.onnx"

    @property
    def voice(self) -> Path:
        return self.folder / "voice.onnx"

    def fetch(self) -> Models:
        """Get whatever is missing. With nothing missing, this touches no network."""
        wanted = ((self.whisper, _whisper), (self.segmenter, _segmenter), (self.voice, _voice))
        for path, get in wanted:
            if not path.exists():
                print(f"Fetching {path.stem} into {self.folder}, once.", file=sys.stderr)
                _place(path, get)
        return self


def _place(path: Path, get: Callable[[Path, Path], None]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            made = Path(scratch) / path.name
            get(Path(scratch), made)
            if not path.exists():  # another process may have been quicker
                made.replace(path)
    except Exception as error:  # the hub's client, pip and the disk each have their own
        raise UserError(
            f"cannot fetch {path.stem} into {path.parent} ({type(error).__name__}): run "
            "`sessionlens fetch-models` where there is internet, copy the folder here, and name "
            "it in SESSIONLENS_SPEECH_MODELS"
        ) from error


def _whisper(scratch: Path, out: Path) -> None:
    from huggingface_hub import snapshot_download

    from sessionlens_asr import convert

    files = ["*config.json", "tokenizer.json", "model.safetensors"]
    snapshot_download(f"openai/{out.name}", allow_patterns=files, local_dir=scratch / "source")
    out.mkdir()
    convert.whisper(scratch / "source", out)


def _segmenter(scratch: Path, out: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download(SEGMENTER, "onnx/model.onnx", local_dir=scratch), out)


def _voice(scratch: Path, out: Path) -> None:
    from sessionlens_asr import convert

    # Not a dependency, since installing it would bring torch, librosa and a C compiler.
    download = ["download", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", *download, "--dest", str(scratch), VOICE_PACKAGE]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        convert.voice_encoder(wheel.read("resemblyzer/pretrained.pt"), out)
