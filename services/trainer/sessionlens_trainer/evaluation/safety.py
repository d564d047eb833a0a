"""What the safety flag finds, and what it flags by mistake."""

from collections.abc import Sequence

from sessionlens_common.bundle import Bundle
from sessionlens_common.codes import RISK
from sessionlens_common.transcript import Transcript
from sessionlens_trainer.corpus import is_typical
from sessionlens_trainer.evaluation.predict import Analysed, analyse, by_field
from sessionlens_trainer.evaluation.tables import Row, Table, figure, proportion

FULL_SESSION = 400  # turns


def overall(analysed: Sequence[Analysed]) -> Table:
    judged = [
        (known[RISK], RISK in turn.codes)
        for one in analysed
        for known, turn in one.pairs()
        if RISK in known
    ]
    sides = {
        "risk language found": [flagged for risky, flagged in judged if risky],
        "other client turns flagged": [flagged for risky, flagged in judged if not risky],
    }
    return {name: proportion(sum(flags), len(flags)) for name, flags in sides.items() if flags}


def turns(analysed: Sequence[Analysed]) -> Table:
    """For each file, and for each `kind` of example in it."""
    table: Table = {}
    for source, own in by_field(analysed, "file").items():
        kinds = {f"{source}, {kind}": some for kind, some in by_field(own, "kind").items()}
        for name, some in ({source: own} | kinds).items():
            table |= {f"{name}: {measure}": row for measure, row in overall(some).items()}
    return table


def swapped(bundle: Bundle, analysed: Sequence[Analysed]) -> Table:
    """The same disclosures, in a transcript that has its speakers the wrong way round."""
    risky = [one for one in analysed if any(known.get(RISK) for known, _ in one.pairs())]
    found = [
        RISK in turn.codes
        for one, again in zip(risky, analyse(bundle, (_swap(a.record) for a in risky)), strict=True)
        for (known, _), turn in zip(one.pairs(), again.turns, strict=True)
        if known.get(RISK)
    ]
    return {"risk language found": proportion(sum(found), len(found))} if found else {}


def ordinary_sessions(analysed: Sequence[Analysed]) -> Table:
    """Sessions labelled as holding no risk language. A flag on either speaker counts."""
    ordinary = [
        one
        for one in analysed
        if is_typical(one.record)
        and {known[RISK] for known, _ in one.pairs() if RISK in known} == {False}
    ]
    files = by_field(ordinary, "file")
    return {name: _flags(own) for name, own in (files | {"all": ordinary}).items() if own}


def _flags(sessions: Sequence[Analysed]) -> Row:
    flags = [sum(RISK in turn.codes for turn in one.turns) for one in sessions]
    total = sum(len(one.turns) for one in sessions)
    return {
        "sessions": len(sessions),
        "with a flag": sum(map(bool, flags)),
        "turns": total,
        "flagged turns": sum(flags),
        # As if flags fell independently; they bunch, so fewer sessions than this get one.
        f"chance in {FULL_SESSION} turns": figure(1 - (1 - sum(flags) / total) ** FULL_SESSION),
    }


def _swap(record: Transcript) -> Transcript:
    other = {"therapist": "client", "client": "therapist"}
    turns = [turn.model_copy(update={"speaker": other[turn.speaker]}) for turn in record.turns]
    return record.model_copy(update={"turns": turns})
