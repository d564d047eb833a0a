"""`sessionlens train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sessionlens.cli import train_policy, train_tagger
from sessionlens.cli.bundles import Out, checkpoints, new_bundle

app = typer.Typer(
    help="Train models into a new bundle.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("all")
def everything(
    corpus: Annotated[list[Path], typer.Argument(help="Labelled corpus files, or their folders.")],
    out: Out = Path("models"),
    preset: Annotated[
        Literal["default", "quick"], typer.Option(help="quick makes weak models in minutes.")
    ] = "default",
) -> None:
    """Train every model. After an interruption, the same command resumes."""
    from sessionlens_common.bundle import require_free
    from sessionlens_trainer import policy, tagger, topics
    from sessionlens_trainer.corpus import load

    require_free(out)
    records, parts = load(corpus), dict[str, Path]()
    with checkpoints(out) as work, new_bundle(parts, out) as scratch:
        # Topics first: they are quick, and are the first to find a corpus too small.
        parts["topics"] = topics.train_part(records, scratch / "topics", preset)
        parts |= tagger.train_parts(records, scratch / "tagger", preset, work)
        parts["policy"] = policy.train_part(records, parts, scratch / "policy", preset)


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
