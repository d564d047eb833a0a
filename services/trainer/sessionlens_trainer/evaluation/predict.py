"""Runs the served tagger and scorer over records of any size, one-turn examples included."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sessionlens_alliance.scorer import Scorer
from sessionlens_common.analyser import Analyser, Spoken
from sessionlens_common.bundle import FORMAT, Bundle, Manifest, Part
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.outputs import Scores, Tags
from sessionlens_common.results import TurnResult
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.tagger import Tagger
from sessionlens_trainer import analysis
from sessionlens_trainer.corpus import field, labels


@dataclass(frozen=True)
class Analysed:
    record: Transcript
    turns: list[TurnResult]

    def pairs(self) -> Iterator[tuple[dict[str, bool], TurnResult]]:
        """Each turn's labels, with its result."""
        for turn, result in zip(self.record.turns, self.turns, strict=True):
            yield labels(self.record, turn), result


def analyse(bundle: Bundle, records: Iterable[Transcript]) -> list[Analysed]:
    readers: list[Analyser] = [Tagger(bundle, OnnxBackend()), Scorer(bundle)]
    return [Analysed(r, list(map(_result, analysis.run(readers, r)))) for r in records]


def _result(turn: Spoken) -> TurnResult:
    return TurnResult(
        index=turn.index,
        speaker=turn.speaker,
        text=turn.text,
        codes=turn[Tags].codes,
        probabilities=turn[Tags].probabilities,
        alliance=turn[Scores].alliance,
    )


def by_field(analysed: Sequence[Analysed], name: str) -> dict[str, list[Analysed]]:
    """The records that have this field, by its value."""
    groups: dict[str, list[Analysed]] = {}
    for one in analysed:
        if (value := field(one.record, name)) is not None:
            groups.setdefault(str(value), []).append(one)
    return groups


def loose_bundle(parts: Mapping[str, Path]) -> Bundle:
    """Sibling part folders that have just been trained, to score before they are assembled."""
    described = {name: Part(files={}) for name in parts}
    return Bundle(parts["encoder"].parent, Manifest(format=FORMAT, version="", parts=described))
