"""What commands share in talking to a person and in writing their files."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from sessionlens_common.errors import UserError

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bar() -> Progress:
    """Drawn on a terminal's stderr only, and gone when the work is done."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
        refresh_per_second=4,
    )


@contextmanager
def private_file(path: Path) -> Iterator[BinaryIO]:
    """Readable by its owner only, as it holds speech. It replaces `path` whole or not at all."""
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"cannot write {path}: it is not a regular file")
        draft = tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False)  # noqa: SIM115
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    try:
        with draft:
            yield cast(BinaryIO, draft)
        os.replace(draft.name, path)  # noqa: PTH105
    finally:
        Path(draft.name).unlink(missing_ok=True)
