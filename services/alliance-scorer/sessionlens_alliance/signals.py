"""The default alliance score: a turn's signs of alliance, less its signs of strain."""

from collections.abc import Mapping

from sessionlens_alliance.spec import CodeWeights
from sessionlens_common.codes import Speaker
from sessionlens_common.outputs import Alliance


def score(probabilities: Mapping[str, float], speaker: Speaker, weights: CodeWeights) -> Alliance:
    sums = {
        scale: sum(weight * probabilities[code] for code, weight in codes.items())
        for scale, codes in weights[speaker].items()
    }
    return Alliance(**{scale: round(max(-1.0, min(1.0, v)), 4) for scale, v in sums.items()})
