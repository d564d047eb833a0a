"""The topic and policy tables of `sessionlens evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sessionlens_common.bundle import Bundle
from sessionlens_common.transcript import Transcript

Tables = dict[str, dict[str, dict[str, Any]]]


def report(
    bundle: Bundle, corpus: Sequence[Transcript], figures: Path | None, quiet: bool = False
) -> dict[str, Any]:
    """The figures as JSON values, printed too unless `quiet`. Empty if there is no session."""
    from sessionlens_trainer.policy.sessions import LEAST_TURNS, whole_sessions

    sessions = whole_sessions(corpus)
    if not sessions:
        if not quiet:
            print(
                f"Topics and policies are not scored: no session has {LEAST_TURNS} turns or more."
            )
        return {}

    from sessionlens_trainer.evaluation.report import show
    from sessionlens_trainer.policy import evaluation as policy_evaluation
    from sessionlens_trainer.topics import evaluation as topic_evaluation

    topics = topic_evaluation.evaluate(bundle, sessions)
    policies = policy_evaluation.evaluate(bundle, sessions, figures, quiet)
    if not quiet:
        show(_topic_tables(topics))
        if "note" in policies:
            print(f"Policies are not scored: {policies['note']}.")
        else:
            show(_policy_tables(policies["verdicts"]))
            print(
                "Estimates are of model-scored alliance over the next three exchanges, with 95%"
                " intervals.\nA gain whose interval includes 0 is not shown to be one."
            )
    return {"topics": topics, "policies": policies}


def _topic_tables(topics: dict[str, Any]) -> Tables:
    return {
        f"Topic coherence and diversity, on {topics['passages']} passages": {
            model.upper(): {name.replace("_", " "): value for name, value in topics[model].items()}
            for model in ("etm", "lda")
        },
        f"Each topic's share of the {topics['labelled_share']:.0%} of turns that have one": {
            f"{topic['id']} {topic['name']}": {
                "share": topic["share"],
                "top words": " ".join(topic["words"][:5]),
            }
            for topic in topics["topics"]
        },
    }


def _policy_tables(verdicts: list[dict[str, Any]]) -> Tables:
    from sessionlens_trainer.policy.baselines import NAMES

    accuracy: dict[str, dict[str, Any]] = {}
    worth: dict[str, dict[str, Any]] = {}
    served = {}
    for verdict in verdicts:
        name, reward, condition = verdict["name"], verdict["reward"], verdict["condition"]
        row = name if name in NAMES else f"{name} {reward}"  # a baseline ignores the reward
        cell = f"{verdict['accuracy']:.2f} {verdict['top_share']:4.0%}"
        accuracy.setdefault(row, {})[condition] = cell
        worth.setdefault(f"{reward}: {name}", {})[condition] = _estimate(verdict["value"])
        if verdict["served"]:
            served[f"{name}-{reward}-{condition}"] = {
                "decisions": verdict["decisions"],
                "top answer": f"{verdict['top_share']:.0%}",
                "gain over cloning": _estimate(verdict["over_cloning"]),
                "passes here": "yes" if verdict["passes"] else "no",
            }
    in_order = sorted(accuracy, key=lambda row: (row not in NAMES, row))
    return {
        "Accuracy of the next topic, and the share of the most frequent answer": {
            row: accuracy[row] for row in in_order
        },
        "Off-policy estimate of the reward": worth,
        "The policies that are served" if served else "No policy is served here": served,
    }


def _estimate(estimate: dict[str, Any]) -> str:
    reach = "?" if estimate["high"] is None else f"{estimate['high'] - estimate['mean']:.2f}"
    return f"{estimate['mean']:+z.2f}±{reach}"
