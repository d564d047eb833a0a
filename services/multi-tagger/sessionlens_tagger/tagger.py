"""Gives a turn its codes, their probabilities and its vector."""

from collections.abc import Sequence

import numpy as np

from sessionlens_common.analyser import Backend, Window
from sessionlens_common.bundle import Bundle
from sessionlens_common.codes import APPLIES_TO, RISK, SPEAKERS
from sessionlens_common.errors import UserError
from sessionlens_common.outputs import Tags
from sessionlens_tagger.interventions import THRESHOLD, PaperModel
from sessionlens_tagger.network import Network, Reading, calibrated
from sessionlens_tagger.passages import REACH, Passage, awaits_context
from sessionlens_tagger.safety import Screen, Signs
from sessionlens_tagger.specs import Context, EncoderSpec, TaggerSpec, head


class Tagger:
    def __init__(self, bundle: Bundle, backend: Backend) -> None:
        parts = bundle.parts
        if "encoder" not in parts:
            raise UserError(f"the bundle {bundle.path} has no encoder: run `sessionlens train all`")
        self._encoder = Network(parts["encoder"], backend)
        self._screen = Screen(parts["safety"], backend)
        folders = [parts["tagger"] / name for name in TaggerSpec.read(parts["tagger"]).networks]
        self._paper = PaperModel(folders, backend) if folders else None
        self._context: Context = self._paper.context if self._paper else "none"
        decisions = EncoderSpec.read(parts["encoder"]).decisions
        self._heads = {
            who: [(c, head(c, who), decisions[head(c, who)]) for c in APPLIES_TO[who] if c != RISK]
            for who in SPEAKERS
        }

    @property
    def before(self) -> int:
        return max(1, REACH[self._context][0])  # the safety flag reads the previous turn

    @property
    def after(self) -> int:
        return REACH[self._context][1]

    def analyse(self, windows: Sequence[Window]) -> list[Tags]:
        read = read_turns(self._encoder, windows)
        signs = self._screen.signs(read)
        risks = self._screen.probabilities(windows, signs)
        spoken = [at for at, window in enumerate(windows) if window.turn.speaker == "therapist"]
        paper: dict[int, dict[str, float]] = {}
        if self._paper:
            found = self._paper.probabilities([windows[at] for at in spoken])
            paper = dict(zip(spoken, found, strict=True))
        return [
            self._tags(w, read[w.turn.text], signs[w.turn.text], risks[at], paper.get(at, {}))
            for at, w in enumerate(windows)
        ]

    def _tags(
        self, window: Window, reading: Reading, signs: Signs, risk: float, paper: dict[str, float]
    ) -> Tags:
        speaker = window.turn.speaker
        probabilities, codes = {}, []
        for code, name, decision in self._heads[speaker]:
            if code in paper:
                probability, threshold = paper[code], THRESHOLD
            else:
                probability = calibrated(reading.logits[name], decision)
                threshold = decision.threshold
            probabilities[code] = probability
            if probability >= threshold:
                codes.append(code)
        flagged = risk >= self._screen.spec.decision.threshold
        if flagged:
            codes.append(RISK)
        if flagged or RISK in APPLIES_TO[speaker]:
            probabilities[RISK] = risk
        return Tags(
            codes=codes,
            probabilities=probabilities,
            provisional=speaker == "therapist" and awaits_context(window, self._context),
            invites=signs.invites,
            packed_vector=reading.vector.astype(np.float16).tobytes(),
        )


def read_turns(encoder: Network, windows: Sequence[Window]) -> dict[str, Reading]:
    """The encoder's reading of each turn, and of an untagged turn before it, by text."""
    texts = [window.turn.text for window in windows]
    texts += [turn.text for w in windows for turn in w.before[-1:] if not turn.get(Tags)]
    return dict(zip(texts, encoder.read([Passage(text) for text in texts]), strict=True))
