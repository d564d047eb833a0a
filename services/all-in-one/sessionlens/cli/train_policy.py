"""`sessionlens train topics`, `rename-topic`, `policy`, `feedback` and `simulate`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sessionlens.cli.bundles import Base, Out, base_bundle, new_bundle
from sessionlens_common.errors import UserError

if TYPE_CHECKING:
    from sessionlens_policy.part import Card

# The parts that read the sessions for a policy.
READERS = ("encoder", "tagger", "alliance", "topics")

Corpus = Annotated[list[Path], typer.Argument(help="Corpus files, or their folders.")]
Preset = Annotated[
    Literal["default", "quick", "paper"],
    typer.Option(help="default is the starter bundle's recipe; quick is a weak sketch of it."),
]
Mix = Annotated[
    tuple[float, float, float] | None,
    typer.Option(metavar="TASK BOND GOAL", help="The scales' weights in the overall reward."),
]


def topics(
    corpus: Corpus,
    out: Out = Path("models"),
    models: Base = None,
    preset: Preset = "default",
    count: Annotated[
        int | None, typer.Option(min=2, max=100, help="How many topics. [default: 18]")
    ] = None,
    subjects: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help='Your own subjects, as TOML: "Name" = "its words".'),
    ] = None,
) -> None:
    """Train the topic model. The policies then need training again."""
    from sessionlens_trainer.corpus import each_once, load
    from sessionlens_trainer.topics.presets import choose
    from sessionlens_trainer.topics.settings import PRESETS

    base, records = base_bundle(models, out), each_once(load(corpus))

    from sessionlens_trainer.topics.training import train

    with new_bundle(base, out) as draft:
        folder = draft.scratch / "topics"
        for topic in train(records, folder, choose(PRESETS, preset, topics=count), subjects):
            print(f"{topic.id:2} {topic.name}: {' '.join(topic.words[:8])}")
        draft.add("topics", folder, records)
    print(f"It suggests no topics until you run `sessionlens train policy --models {out}`.")


def rename_topic(
    topic: Annotated[int, typer.Argument(help="The topic's id.")],
    name: Annotated[str, typer.Argument(help="Its new name.")],
    out: Out = Path("models"),
    models: Base = None,
) -> None:
    """Give a topic another name. Labels, policies and ratings stay valid."""
    from sessionlens_trainer.topics.revising import rename

    with new_bundle(base_bundle(models, out), out) as draft:
        rename(draft.parts["topics"], topic, name)  # the draft's own copy


def policy(
    corpus: Corpus,
    out: Out = Path("models"),
    models: Base = None,
    preset: Preset = "default",
    level: Annotated[
        Literal["backbone", "content", "personal"] | None,
        typer.Option(help="What a policy sees; each adds to the last. [default: backbone]"),
    ] = None,
    actions: Annotated[
        Literal["doc2vec", "pca", "umap"] | None,
        typer.Option(help="The topics' embedding. [default: pca; doc2vec in the paper preset]"),
    ] = None,
    algorithm: Annotated[
        Literal["ddpg", "td3", "bcq", "cql"] | None,
        typer.Option(help="Train only this one. [default: all of the preset's]"),
    ] = None,
    mix: Mix = None,
    examples: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A corpus of approved responses, to put in the bundle."),
    ] = None,
) -> None:
    """Train every policy and gate them. After an interruption, the same command resumes."""
    from sessionlens_trainer.corpus import from_store, load
    from sessionlens_trainer.policy.settings import PRESETS
    from sessionlens_trainer.topics.presets import choose

    only = (algorithm,) if algorithm else None
    settings = choose(
        PRESETS, preset, level=level, actions=actions, algorithms=only, mix=_checked(mix)
    )
    bundle, records, approved = base_bundle(models, out), load(corpus), load(examples or [])
    if any(map(from_store, approved)):
        raise UserError("--examples cannot be an export: its words would show in other sessions")

    from sessionlens_trainer.policy.training import train

    with new_bundle(bundle, out) as draft:
        _say_served(train(records, bundle, draft.policies, settings, approved))
        draft.add("policy", draft.policies, [*records, *approved], READERS)


def feedback(
    corpus: Annotated[
        list[Path], typer.Argument(help="An exported corpus, and any others to learn from.")
    ],
    out: Out = Path("models"),
    models: Base = None,
    weight: Annotated[
        float,
        typer.Option(min=0, max=100, help="A rating's worth, in standard deviations of reward."),
    ] = 1.0,
    mix: Mix = None,
) -> None:
    """Update the policies from therapists' ratings, and gate them again."""
    from dataclasses import replace

    from sessionlens_trainer.corpus import load
    from sessionlens_trainer.policy.settings import Settings

    if math.isnan(weight):
        raise UserError("--weight must be a number")
    bundle, records = base_bundle(models, out), load(corpus)
    settings = Settings.read(bundle.parts["policy"])
    settings = replace(settings, feedback_weight=weight, mix=_checked(mix) or settings.mix)

    from sessionlens_trainer.policy.feedback import update

    with new_bundle(bundle, out) as draft:
        done = update(records, bundle, draft.policies, settings)
        draft.add("policy", draft.policies, records, (*READERS, "policy"))
        print(f"Read {done.used} ratings, and left out {done.foreign} of other topic models.")
        _say_served(done.card)


def simulate(
    preset: Annotated[
        Literal["default", "quick"], typer.Option(help="quick has one learner and one reward.")
    ] = "default",
    seed: Annotated[int, typer.Option(min=0, help="Each seed is another clinic.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the table as JSON.")] = False,
) -> None:
    """Check the learning in a simulated clinic, where the best next topic is known."""
    from sessionlens_trainer.evaluation.report import show
    from sessionlens_trainer.policy.simulation import TRIALS, run

    outcome = run(TRIALS[preset], seed)
    rows: dict[str, dict[str, object]] = {
        name: {"reward": reward, "share of the gap won": outcome.gap_won(name)}
        for name, reward in outcome.rewards.items()
    }
    if as_json:
        print(json.dumps({"choosers": rows, "served": outcome.served}))
    else:
        show({"True reward of an exchange": rows})
        print("Served:", ", ".join(outcome.served) or "none")


def _checked(mix: tuple[float, float, float] | None) -> tuple[float, float, float] | None:
    if mix and not (min(mix) >= 0 and 0 < sum(mix) < math.inf):
        raise UserError("--mix needs three weights of 0 or more, not all 0")
    return mix


def _say_served(card: Card) -> None:
    unserved = {(key.reward, key.condition) for key in card.trained} - card.learned.keys()
    print(f"Of {len(card.trained)} policies, these pass the gate and are served:")
    print("  " + (", ".join(map(str, card.served)) or "none, so the bundle suggests no topics"))
    if card.learned and unserved:
        print(
            "No learned policy passes for:", ", ".join("-".join(pair) for pair in sorted(unserved))
        )
