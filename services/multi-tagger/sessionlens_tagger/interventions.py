"""The tagging paper's models (Mehta et al. 2022), where a bundle has one."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sessionlens_common.analyser import Backend, Window
from sessionlens_common.codes import INTERVENTIONS
from sessionlens_tagger.network import Network, sigmoid
from sessionlens_tagger.passages import passage
from sessionlens_tagger.specs import ANY_CODE, Context

THRESHOLD = 0.5


class PaperModel:
    def __init__(self, folders: Sequence[Path], backend: Backend) -> None:
        self._networks = [Network(folder, backend) for folder in folders]
        self.context: Context = self._networks[0].spec.context

    def probabilities(self, windows: Sequence[Window]) -> list[dict[str, float]]:
        passages = [passage(window, self.context) for window in windows]
        logits: list[dict[str, float]] = [{} for _ in windows]
        for network in self._networks:
            for merged, reading in zip(logits, network.read(passages), strict=True):
                merged.update(reading.logits)
        return [gated(merged) for merged in logits]


def gated(logits: Mapping[str, float]) -> dict[str, float]:
    """Where there is a binary classifier, a code passes only if that passes too."""
    gate = logits.get(ANY_CODE, float("inf"))
    return {code: round(sigmoid(min(gate, logits[code])), 4) for code in INTERVENTIONS}
