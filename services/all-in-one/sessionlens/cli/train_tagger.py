"""`sessionlens train tagger` and `sessionlens train alliance`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from sessionlens.cli.bundles import Base, Out, base_bundle, new_bundle
from sessionlens_common.errors import UserError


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
    from sessionlens_trainer.corpus import load

    base, records = base_bundle(models, out), load(corpus)

    from sessionlens_trainer.evaluation.report import show
    from sessionlens_trainer.tagger import paper

    usual = paper.PROTOCOLS[preset]
    protocol = paper.Protocol(
        encoder or usual.encoder,
        replace(usual.schedule, epochs=epochs or usual.schedule.epochs),
        seeds or usual.seeds,
        paradigm or usual.paradigm,
        context or usual.context,
    )
    with new_bundle(base, out) as draft:
        folder = draft.scratch / "tagger"
        show(
            {"On the test clients": paper.train(records, protocol, folder, draft.networks, float32)}
        )
        draft.add("tagger", folder, records)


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
    from sessionlens_trainer.alliance import parts as methods
    from sessionlens_trainer.alliance.inventory import OWN, read_inventory
    from sessionlens_trainer.corpus import each_once, load

    if inventory and method == "signals":
        raise UserError("--inventory needs --method inventory-doc2vec or inventory-encoder")
    if bool(corpus) != (method == "inventory-doc2vec"):
        raise UserError("give a corpus with --method inventory-doc2vec, and only with that")
    base, statements = base_bundle(models, out), read_inventory(inventory or OWN)
    records = each_once(load(corpus or []))
    with new_bundle(base, out) as draft:
        folder = draft.scratch / "alliance"
        if method == "inventory-doc2vec":
            methods.write_doc2vec_inventory(folder, statements, records)
        elif method == "inventory-encoder":
            methods.write_encoder_inventory(folder, statements, base.parts["encoder"])
        else:
            methods.write_signals(folder)
        draft.add("alliance", folder, records, ["encoder"] if method == "inventory-encoder" else [])
