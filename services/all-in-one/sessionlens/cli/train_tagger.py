"""`sessionlens train tagger` and `sessionlens train alliance`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from sessionlens_common.errors import UserError

Out = Annotated[Path, typer.Option(metavar="DIR", help="The new bundle's folder.")]
Base = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The bundle whose other models carry over. [default: starter]"
    ),
]


def tagger(
    corpus: Annotated[
        list[Path], typer.Argument(help="Labelled JSONL, CSV or XLSX files, or their folders.")
    ],
    out: Out = Path("models"),
    models: Base = None,
    preset: Annotated[
        Literal["small", "paper"],
        typer.Option(help="small: MiniLM, one seed. paper: RoBERTa-base and the paper's protocol."),
    ] = "small",
    paradigm: Annotated[
        Literal["stand-alone", "pipeline", "multitask9", "multitask10"] | None,
        typer.Option(help="The paper's model. [default: multitask9]"),
    ] = None,
    context: Annotated[
        Literal["none", "previous-client", "therapist-both-sides"] | None,
        typer.Option(help="The turns read with each turn. [default: none]"),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Hugging Face encoder, or its folder.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="Runs to average over.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="At most this many.")] = None,
    float32: Annotated[
        bool, typer.Option("--float32", help="Do not quantise: for serving on a GPU.")
    ] = False,
) -> None:
    """Learn the intervention codes. After an interruption, the same command resumes."""
    from sessionlens.models import open_bundle
    from sessionlens_common.bundle import require_free
    from sessionlens_trainer.corpus import load

    require_free(out)
    parts, records = open_bundle(models).parts, load(corpus)

    from sessionlens_trainer.evaluation.report import show
    from sessionlens_trainer.tagger import paper

    with checkpoints(out) as work, _new_bundle(parts, out) as scratch:
        usual = paper.PROTOCOLS[preset]
        protocol = paper.Protocol(
            encoder or usual.encoder,
            replace(usual.schedule, epochs=epochs or usual.schedule.epochs),
            seeds or usual.seeds,
            paradigm or usual.paradigm,
            context or usual.context,
        )
        parts["tagger"] = scratch / "tagger"
        show(
            {"On the test clients": paper.train(records, protocol, parts["tagger"], work, float32)}
        )


def alliance(
    corpus: Annotated[
        list[Path] | None, typer.Argument(help="Sessions for Doc2Vec to learn its words from.")
    ] = None,
    out: Out = Path("models"),
    models: Base = None,
    method: Annotated[
        Literal["signals", "inventory-doc2vec", "inventory-encoder"],
        typer.Option(help="signals reads the tagger's codes. The other two are the paper's."),
    ] = "signals",
    inventory: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own statements, as CSV or XLSX.")
    ] = None,
) -> None:
    """Choose how alliance is scored."""
    from sessionlens.models import open_bundle
    from sessionlens_common.bundle import require_free
    from sessionlens_trainer.alliance import parts as methods
    from sessionlens_trainer.alliance.inventory import OWN, read_inventory
    from sessionlens_trainer.corpus import load

    if inventory and method == "signals":
        raise UserError("--inventory needs --method inventory-doc2vec or inventory-encoder")
    if bool(corpus) != (method == "inventory-doc2vec"):
        raise UserError("give a corpus with --method inventory-doc2vec, and only with that")
    require_free(out)
    parts, statements = open_bundle(models).parts, read_inventory(inventory or OWN)
    with _new_bundle(parts, out) as scratch:
        parts["alliance"] = folder = scratch / "alliance"
        if corpus:
            methods.write_doc2vec_inventory(folder, statements, load(corpus))
        elif method == "inventory-encoder":
            methods.write_encoder_inventory(folder, statements, parts["encoder"])
        else:
            methods.write_signals(folder)


@contextmanager
def _new_bundle(parts: dict[str, Path], out: Path) -> Iterator[Path]:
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
