"""`sessionlens train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sessionlens.cli import train_policy, train_split, train_tagger
from sessionlens.cli.bundles import Base, Out, base_bundle, new_bundle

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
    from sessionlens_trainer import policy, topics
    from sessionlens_trainer.corpus import load

    require_free(out)
    records = load(corpus)

    from sessionlens_trainer.tagger.recipe import train_parts

    with new_bundle(None, out) as draft:
        # Topics first: they are quick, and are the first to find a corpus too small.
        draft.add("topics", topics.train_part(records, draft.scratch / "topics", preset), records)
        for name, folder in train_parts(records, draft.scratch, preset, draft.networks).items():
            draft.add(name, folder, () if name == "alliance" else records)  # its weights are fixed
        policy.train_part(records, draft.parts, draft.policies, preset)
        draft.add("policy", draft.policies, records)


@app.command()
def portrait(
    corpus: Annotated[list[Path], typer.Argument(help="Sessions that it was not trained on.")],
    out: Out,
    models: Base = None,
) -> None:
    """Add the matrices and trajectories that the monitor's Models page draws."""
    from sessionlens_common.portrait import PART
    from sessionlens_trainer.corpus import load
    from sessionlens_trainer.portrait import make_part

    base, records = base_bundle(models, out), load(corpus)
    with new_bundle(base, out) as draft:
        draft.add(PART, make_part(base, records, draft.scratch / PART), records)


for command in (
    train_tagger.tagger,
    train_tagger.alliance,
    train_policy.topics,
    train_policy.policy,
    train_policy.feedback,
    train_policy.rename_topic,
    train_policy.simulate,
    train_split.split,
):
    app.command()(command)
