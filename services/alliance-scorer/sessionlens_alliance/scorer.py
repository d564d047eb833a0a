"""Gives a turn its task, bond and goal scores, by the method that the bundle names."""

from collections.abc import Sequence

from sessionlens_alliance import signals
from sessionlens_alliance.spec import SPEC, AllianceSpec
from sessionlens_common.analyser import Window
from sessionlens_common.bundle import Bundle
from sessionlens_common.outputs import Scores, Tags


class Scorer:
    before = 0
    after = 0

    def __init__(self, bundle: Bundle) -> None:
        self._spec = AllianceSpec.model_validate_json(
            (bundle.parts["alliance"] / SPEC).read_bytes()
        )

    def analyse(self, windows: Sequence[Window]) -> list[Scores]:
        return [
            Scores(
                alliance=signals.score(
                    window.turn[Tags].probabilities, window.turn.speaker, self._spec.weights
                )
            )
            for window in windows
        ]
