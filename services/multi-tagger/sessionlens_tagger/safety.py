"""The safety flag: the encoder screens every turn, and a second network reads the suspect ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sessionlens_common.analyser import Backend, Window
from sessionlens_common.codes import RISK
from sessionlens_common.outputs import Tags
from sessionlens_tagger.network import Network, Reading, calibrated, sigmoid
from sessionlens_tagger.passages import passage
from sessionlens_tagger.risk_words import PLAIN_RISK
from sessionlens_tagger.specs import RISK_NEXT, SafetySpec


class Signs(NamedTuple):
    """What a turn shows by itself, before any second reading."""

    logit: float  # the encoder's, for risk
    suspect: bool
    invites: bool


class Screen:
    """Speaker labels play no part, so a disclosure is found even when they were mixed up."""

    def __init__(self, folder: Path, backend: Backend) -> None:
        self.spec = SafetySpec.read(folder)
        self._reader = Network(folder, backend)

    def signs(self, read: Mapping[str, Reading]) -> dict[str, Signs]:
        """By text, from what `read_turns` gives for some windows."""
        found = {}
        for text, (logits, _) in read.items():
            plain = bool(PLAIN_RISK.search(text))
            found[text] = Signs(
                logits[RISK],
                suspect=plain or sigmoid(logits[RISK]) >= self.spec.suspicion,
                invites=plain or sigmoid(logits[RISK_NEXT]) >= self.spec.invitation,
            )
        return found

    def probabilities(self, windows: Sequence[Window], signs: Mapping[str, Signs]) -> list[float]:
        decision = self.spec.decision
        return [
            min(round(sigmoid(signs[window.turn.text].logit), 4), decision.threshold / 2)
            if logit is None
            else calibrated(logit, decision)
            for window, logit in zip(windows, self.logits(windows, signs), strict=True)
        ]

    def logits(self, windows: Sequence[Window], signs: Mapping[str, Signs]) -> list[float | None]:
        """Both networks' evidence together; None for a turn that raised no suspicion."""
        suspects = [at for at, window in enumerate(windows) if _suspect(window, signs)]
        context = self._reader.spec.context
        second = self._reader.read([passage(windows[at], context) for at in suspects])
        logits: list[float | None] = [None] * len(windows)
        for at, reading in zip(suspects, second, strict=True):
            first = signs[windows[at].turn.text].logit
            logits[at] = reading.logits[RISK] + self.spec.encoder_weight * first
        return logits


def _suspect(window: Window, signs: Mapping[str, Signs]) -> bool:
    # A bare "yes" says nothing by itself: the question before it decides.
    return signs[window.turn.text].suspect or any(
        (turn.get(Tags) or signs[turn.text]).invites for turn in window.before[-1:]
    )
