"""Gets the name model from its maker's repository and prepares it for offline use."""

import shutil
import tempfile
from pathlib import Path

from sessionlens_common.errors import UserError
from sessionlens_gateway.deidentify.entities import (
    CASED_REPOSITORY,
    CASED_REVISION,
    CASED_VOCABULARY,
    MODEL,
    REPOSITORY,
    REVISION,
    VOCABULARY,
    home,
    is_fetched,
)


def fetch(folder: Path) -> None:
    if is_fetched(folder):
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetching-", dir=folder) as scratch:
            _install(_prepare(_download(Path(scratch) / "source")), folder)
    except ImportError:
        raise UserError("the name model needs: pip install 'sessionlens[server]'") from None
    except OSError as error:
        raise UserError(
            f"cannot write the name model to {folder} ({error.strerror}): "
            "choose a writable folder with 600 MB free"
        ) from None


def _download(source: Path) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        cased = source / "cased"
        hf_hub_download(CASED_REPOSITORY, VOCABULARY, revision=CASED_REVISION, local_dir=cased)
        for name in ("config.json", VOCABULARY, "model.safetensors"):
            hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=source)
    except Exception as error:  # the hub's client lets each of its transports' errors through
        raise UserError(
            f"cannot download {REPOSITORY} ({type(error).__name__}): check the connection to "
            "huggingface.co and that 600 MB are free, then run `sessionlens fetch-models` again, "
            f"or copy {source.parents[1]} from a machine where it ran"
        ) from None
    return source


def _prepare(source: Path) -> Path:
    from sessionlens_gateway.deidentify.graph import convert

    ready = source.with_name("ready")
    ready.mkdir()
    shutil.copyfile(source / VOCABULARY, ready / VOCABULARY)
    shutil.copyfile(source / "cased" / VOCABULARY, ready / CASED_VOCABULARY)
    convert(source, ready / MODEL)
    return ready


def _install(ready: Path, folder: Path) -> None:
    """One rename, so that a reader sees all of the model or none."""
    if not is_fetched(folder):
        shutil.rmtree(home(folder), ignore_errors=True)
    try:
        ready.rename(home(folder))
    except OSError:
        if not is_fetched(folder):  # else another process finished first
            raise
