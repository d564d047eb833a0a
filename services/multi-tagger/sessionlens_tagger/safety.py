"""The safety flag: the encoder screens every turn, and a second network reads the suspect ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sessionlens_common.analyser import Backend, Window
from sessionlens_common.codes import RISK
from sessionlens_common.outputs import Tags
from sessionlens_tagger.network import Network, Reading, calibrated, sigmoid
from sessionlens_tagger.passages import passage
from sessionlens_tagger.risk_words import PLAIN_RISK
from sessionlens_tagger.specs import RISK_NEXT, SafetySpec


class Screen:
    """Speaker labels play no part, so a disclosure is found even when they were mixed up."""

    def __init__(self, folder: Path, backend: Backend) -> None:
        self.spec = SafetySpec.read(folder)
        self._reader = Network(folder, backend)

    def probabilities(self, windows: Sequence[Window], read: Mapping[str, Reading]) -> list[float]:
        """`read` is what `read_turns` gives for these windows."""
        decision = self.spec.decision
        return [
            min(round(sigmoid(read[window.turn.text].logits[RISK]), 4), decision.threshold / 2)
            if logit is None
            else calibrated(logit, decision)
            for window, logit in zip(windows, self.logits(windows, read), strict=True)
        ]

    def logits(self, windows: Sequence[Window], read: Mapping[str, Reading]) -> list[float | None]:
        """Both networks' evidence together; None for a turn that raised no suspicion."""
        suspects = [at for at, window in enumerate(windows) if self._suspect(window, read)]
        context = self._reader.spec.context
        second = self._reader.read([passage(windows[at], context) for at in suspects])
        logits: list[float | None] = [None] * len(windows)
        for at, reading in zip(suspects, second, strict=True):
            first = read[windows[at].turn.text].logits[RISK]
            logits[at] = reading.logits[RISK] + self.spec.encoder_weight * first
        return logits

    def invites(self, text: str, reading: Reading) -> bool:
        return _raises(text, reading.logits[RISK_NEXT], self.spec.invitation)

    def _suspect(self, window: Window, read: Mapping[str, Reading]) -> bool:
        text = window.turn.text
        # A bare "yes" says nothing by itself: the question before it decides.
        return _raises(text, read[text].logits[RISK], self.spec.suspicion) or any(
            tags.invites if (tags := turn.get(Tags)) else self.invites(turn.text, read[turn.text])
            for turn in window.before[-1:]
        )


def _raises(text: str, logit: float, level: float) -> bool:
    return sigmoid(logit) >= level or bool(PLAIN_RISK.search(text))
