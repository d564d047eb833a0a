"""`sessionlens train`."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from sessionlens.cli import train_policy, train_tagger

app = typer.Typer(
    help="Train models into a new bundle.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("all")
def everything(
    corpus: Annotated[list[Path], typer.Argument(help="Labelled corpus files, or their folders.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new bundle's folder.")] = Path(
        "models"
    ),
    preset: Annotated[
        Literal["default", "quick"], typer.Option(help="quick makes weak models in minutes.")
    ] = "default",
) -> None:
    """Train every model."""
    from sessionlens_common.bundle import assemble, require_free
    from sessionlens_trainer import policy, tagger, topics
    from sessionlens_trainer.corpus import load

    require_free(out)
    records = load(corpus)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        # Topics first: they are quick, and are the first to find a corpus too small.
        parts = {"topics": topics.train_part(records, work / "topics", preset)}
        parts |= tagger.train_parts(records, work / "tagger", preset)
        parts["policy"] = policy.train_part(records, parts, work / "policy", preset)
        bundle = assemble(parts, out)
    print(f"Wrote the bundle {bundle.version} to {out}")


for command in (
    train_tagger.tagger,
    train_tagger.alliance,
    train_policy.topics,
    train_policy.policy,
    train_policy.feedback,
    train_policy.rename_topic,
    train_policy.simulate,
):
    app.command()(command)
