"""Runs the served tagger and scorer over records of any size, one-turn examples included."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sessionlens_alliance.scorer import Scorer
from sessionlens_common.bundle import FORMAT, Bundle, Manifest, Part
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.outputs import Tags
from sessionlens_common.results import TurnResult
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.tagger import Tagger
from sessionlens_trainer.corpus import field, labels, record_windows


@dataclass(frozen=True)
class Analysed:
    record: Transcript
    turns: list[TurnResult]

    def pairs(self) -> Iterator[tuple[dict[str, bool], TurnResult]]:
        """Each turn's labels, with its result."""
        for turn, result in zip(self.record.turns, self.turns, strict=True):
            yield labels(self.record, turn), result


def analyse(bundle: Bundle, records: Iterable[Transcript]) -> list[Analysed]:
    tagger, scorer = Tagger(bundle, OnnxBackend()), Scorer(bundle)
    found = []
    for record in records:
        windows = record_windows(record)
        for window, tags in zip(windows, tagger.analyse(windows), strict=True):
            window.turn.outputs[Tags] = tags
        turns = [
            TurnResult(
                index=window.turn.index,
                speaker=window.turn.speaker,
                text=window.turn.text,
                codes=window.turn[Tags].codes,
                probabilities=window.turn[Tags].probabilities,
                alliance=scores.alliance,
            )
            for window, scores in zip(windows, scorer.analyse(windows), strict=True)
        ]
        found.append(Analysed(record, turns))
    return found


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
