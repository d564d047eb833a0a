"""Runs the served analysers over a record, with no store or bus."""

from collections.abc import Sequence

from sessionlens_common.analyser import Analyser, Setting, Spoken, windows
from sessionlens_common.transcript import Transcript


def run(analysers: Sequence[Analyser], record: Transcript) -> list[Spoken]:
    """Each analyser sees the outputs of those before it."""
    turns = [Spoken(at, turn.speaker, turn.text) for at, turn in enumerate(record.turns)]
    for analyser in analysers:
        outputs = analyser.analyse(windows(Setting(), turns, analyser.before, analyser.after))
        for turn, output in zip(turns, outputs, strict=True):
            turn.outputs[type(output)] = output
    return turns
