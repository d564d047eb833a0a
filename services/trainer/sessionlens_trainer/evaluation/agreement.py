"""Agreement between raters, and between the model and people's own labels."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from sessionlens_common.errors import UserError
from sessionlens_trainer.corpus import field
from sessionlens_trainer.evaluation.predict import Analysed
from sessionlens_trainer.evaluation.tables import Table, figure
from sessionlens_trainer.evaluation.tagging import CLASSES, Coded, Marks, coded, pooled


def raters(analysed: Sequence[Analysed]) -> Table:
    """As in the paper: Cohen's kappa for each pair of raters, weighted by the turns they share."""
    sessions: dict[tuple[str | None, str], dict[str, Marks]] = {}
    for one in analysed:
        if rater := field(one.record, "rater"):
            for turns in coded([one]):
                sessions.setdefault((one.record.client, one.record.id), {})[str(rater)] = turns.gold
    shared: dict[tuple[str, str], list[Coded]] = {}
    for (_, session), ratings in sessions.items():
        for first, second in combinations(sorted(ratings), 2):
            if len(ratings[first]) != len(ratings[second]):
                raise UserError(
                    f"raters {first} and {second} have different numbers of therapist turns in "
                    f"session {session}: give every rater a row for every turn"
                )
            shared.setdefault((first, second), []).append(Coded(ratings[first], ratings[second]))

    pairs = [pooled(both) for both in shared.values()]
    table = {}
    for at, name in enumerate(CLASSES):
        # Kappa is undefined where both raters gave one and the same answer throughout.
        varied = [(a[:, at], b[:, at]) for a, b in pairs if np.ptp(1 * np.r_[a[:, at], b[:, at]])]
        if varied:
            sizes = [len(a) for a, _ in varied]
            kappa = np.average([cohen_kappa_score(a, b) for a, b in varied], weights=sizes)
            table[name] = {"pairs": len(varied), "turns": sum(sizes), "kappa": figure(kappa)}
    return table


def reflections(analysed: Sequence[Analysed]) -> Table:
    """AnnoMI's experts' reflections against the person-centered code, which is wider: it also
    covers open questions about the client's experience."""
    rows = [
        (label == "reflection", "PC" in result.codes, result.probabilities["PC"])
        for one in analysed
        for turn, result in zip(one.record.turns, one.turns, strict=True)
        if turn.speaker == "therapist" and (label := (turn.model_extra or {}).get("expert"))
    ]
    if len({row[0] for row in rows}) < 2:
        return {}
    truth, given, probability = np.array(rows).T
    row = {
        "turns": len(rows),
        "AUC": figure(roc_auc_score(truth, probability)),
        "kappa": figure(cohen_kappa_score(truth, given)),
        "reflections given PC": figure(given[truth == 1].mean()),
    }
    return {"reflection against PC": row}
