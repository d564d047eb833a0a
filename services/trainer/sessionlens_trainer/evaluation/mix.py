"""How well each session's predicted mix of approaches matches the labelled one."""

from collections.abc import Sequence

import numpy as np

from sessionlens_trainer.corpus import is_typical
from sessionlens_trainer.evaluation.predict import Analysed
from sessionlens_trainer.evaluation.tables import Table, figure
from sessionlens_trainer.evaluation.tagging import coded, sources


def agreement(analysed: Sequence[Analysed]) -> Table:
    """No Code is left out: it is the commonest class everywhere, and would flatter the match."""
    table = {}
    for name, own in sources([one for one in analysed if is_typical(one.record)]).items():
        sessions = coded(own)
        gold = np.array([session.gold[:, :-1].mean(0) for session in sessions])
        predicted = np.array([session.predicted[:, :-1].mean(0) for session in sessions])
        varied = [(g, p) for g, p in zip(gold, predicted, strict=True) if g.std() and p.std()]
        correlations = [np.corrcoef(g, p)[0, 1] for g, p in varied]
        leading = [g[p.argmax()] == g.max() for g, p in zip(gold, predicted, strict=True)]
        table[name] = {
            "sessions": len(sessions),
            "mean error in a share": figure(np.abs(gold - predicted).mean()),
            "median correlation": figure(np.median(correlations)) if varied else None,
            "same leading approach": figure(np.mean(leading)),
        }
    return table
