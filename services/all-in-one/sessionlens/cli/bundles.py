"""What the training commands share: the bundle they start from, and the one they write."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionlens_common.errors import UserError

if TYPE_CHECKING:
    from sessionlens_common.bundle import Bundle

Out = Annotated[Path, typer.Option(metavar="DIR", help="The new bundle's folder.")]
Base = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The bundle whose other models carry over. [default: starter]"
    ),
]


def base_bundle(models: Path | None, out: Path) -> "Bundle":
    """The bundle to build on, once it is clear that the new one has somewhere to go."""
    from sessionlens.models import open_bundle
    from sessionlens_common.bundle import require_free

    require_free(out)
    return open_bundle(models)


@contextmanager
def new_bundle(parts: dict[str, Path], out: Path) -> Iterator[Path]:
    """Gives a folder to train into, and then assembles whatever `parts` has come to hold."""
    from sessionlens_common.bundle import assemble

    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
        try:
            bundle = assemble(parts, out)
        except OSError as error:
            raise UserError(f"cannot write {out}: {error.strerror}") from None
    print(f"Wrote the bundle {bundle.version} to {out}")


@contextmanager
def checkpoints(out: Path) -> Iterator[Path]:
    """A folder beside the bundle, which outlives an interruption but not a success."""
    work = out.resolve().with_name(f"{out.resolve().name}.checkpoints")
    try:
        work.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {work}: {error.strerror}") from None
    try:
        yield work
        for kept in (*work.glob("*.pt"), *work.glob("*.npy"), *work.glob("*.partial")):
            kept.unlink()
    finally:
        if not any(work.iterdir()):
            work.rmdir()
