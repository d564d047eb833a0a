"""What the training commands share: the bundle they start from, and the one they write."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionlens_common.errors import UserError

if TYPE_CHECKING:
    from sessionlens_common.bundle import Bundle
    from sessionlens_common.transcript import Transcript

TRAINED_ON = "trained_on.json"  # in a part: the ids of the stored sessions that went into it

Out = Annotated[Path, typer.Option(metavar="DIR", help="The new bundle's folder.")]
Base = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The bundle whose other models carry over. [default: starter]"
    ),
]


@dataclass(frozen=True)
class Draft:
    """A bundle in the making."""

    parts: dict[str, Path]
    scratch: Path
    networks: Path  # these two outlive an interruption, but not a success
    policies: Path

    def add(
        self,
        name: str,
        folder: Path,
        records: Iterable[Transcript] = (),
        built_on: Iterable[str] = (),
    ) -> None:
        """Take a part that was trained on these records and on the parts named, as they now are.

        It lists the stored sessions behind it, so that erasing a client can name their bundles.
        """
        from sessionlens_trainer.corpus import from_store

        ids = {record.id for record in records if from_store(record)}
        for earlier in (self.parts[part] / TRAINED_ON for part in built_on if part in self.parts):
            ids.update(json.loads(earlier.read_bytes()) if earlier.exists() else ())
        (folder / TRAINED_ON).unlink(missing_ok=True)  # an interrupted run may have left its own
        if ids:
            (folder / TRAINED_ON).write_text(json.dumps(sorted(ids)), encoding="utf-8")
        self.parts[name] = folder


def base_bundle(models: Path | None, out: Path) -> Bundle:
    """The bundle to build on, once it is clear that the new one has somewhere to go."""
    from sessionlens.models import open_bundle
    from sessionlens_common.bundle import require_free

    require_free(out)
    return open_bundle(models)


@contextmanager
def new_bundle(base: Bundle | None, out: Path) -> Iterator[Draft]:
    """Assembles the parts that are added to the draft, with the rest of `base`."""
    from sessionlens_common.bundle import assemble
    from sessionlens_trainer.topics.revising import inherit

    with tempfile.TemporaryDirectory() as scratch, _checkpoints(out) as (networks, policies):
        parts = base.parts if base else {}
        if base:
            parts["topics"] = inherit(base, Path(scratch, "earlier-topics"))
        yield Draft(parts, Path(scratch), networks, policies)
        try:
            bundle = assemble(parts, out)
        except OSError as error:
            raise UserError(f"cannot write {out}: {error.strerror}") from None
    print(f"Wrote the bundle {bundle.version} to {out}")


@contextmanager
def _checkpoints(out: Path) -> Iterator[tuple[Path, Path]]:
    work = out.resolve().with_name(f"{out.resolve().name}.checkpoints")
    folders = work / "networks", work / "policies"
    try:
        work.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in folders:
            folder.mkdir(exist_ok=True)  # the bundle's copy keeps this mode
    except OSError as error:
        raise UserError(f"cannot write {work}: {error.strerror}") from None
    try:
        yield folders
        for folder in folders:
            shutil.rmtree(folder)
    finally:
        for folder in (*folders, work):
            if folder.exists() and not any(folder.iterdir()):
                folder.rmdir()
