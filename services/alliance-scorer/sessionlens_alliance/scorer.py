"""Gives a turn its task, bond and goal scores, by the method that the bundle names."""

from collections.abc import Sequence

import numpy as np

from sessionlens_alliance import inventory, signals
from sessionlens_alliance.doc2vec import Doc2Vec
from sessionlens_alliance.spec import DOC2VEC, SPEC, STATEMENTS, AllianceSpec
from sessionlens_common.analyser import Spoken, Window
from sessionlens_common.bundle import Bundle, fingerprint
from sessionlens_common.errors import UserError
from sessionlens_common.outputs import Scores, Tags


class Scorer:
    before = 0
    after = 0

    def __init__(self, bundle: Bundle) -> None:
        folder = bundle.parts["alliance"]
        self._spec = spec = AllianceSpec.model_validate_json((folder / SPEC).read_bytes())
        if spec.encoder and spec.encoder != fingerprint(bundle.parts["encoder"]):
            raise UserError(
                f"the inventory in {bundle.path} was embedded by another encoder: "
                "run `sessionlens train alliance` again"
            )
        self._doc2vec = Doc2Vec(folder / DOC2VEC) if spec.method == "inventory-doc2vec" else None
        if spec.method != "signals":
            with np.load(folder / STATEMENTS) as arrays:
                self._statements = dict(arrays)

    def analyse(self, windows: Sequence[Window]) -> list[Scores]:
        return [self._score(window.turn) for window in windows]

    def _score(self, turn: Spoken) -> Scores:
        if self._spec.method == "signals":
            weights = self._spec.weights
            return Scores(alliance=signals.score(turn[Tags].probabilities, turn.speaker, weights))
        vector = self._doc2vec.infer(turn.text) if self._doc2vec else turn[Tags].vector
        return inventory.score(vector, self._statements[turn.speaker], self._spec.key)
