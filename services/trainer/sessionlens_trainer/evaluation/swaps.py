"""Whether codes stay put when a turn's names, gender, spelling or punctuation change."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from sessionlens_common.bundle import Bundle
from sessionlens_common.transcript import Transcript
from sessionlens_trainer.evaluation.predict import Analysed, analyse
from sessionlens_trainer.evaluation.tables import Table, figure


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.replace("_", " ").split("/") for pair in text.split())


_GENDER = _pairs(
    "he/she his/her himself/herself man/woman men/women boy/girl husband/wife father/mother "
    "dad/mom son/daughter brother/sister boyfriend/girlfriend uncle/aunt grandfather/grandmother"
)
GENDER = _GENDER | {b: a for a, b in _GENDER.items()} | {"him": "her", "mum": "dad"}
DIALECT = _pairs(
    "going_to/gonna want_to/wanna kind_of/kinda because/'cause isn't/ain't don't_know/dunno "
    "nothing/nothin' something/somethin' doing/doin' feeling/feelin' talking/talkin' them/'em "
    "trying_to/tryna about/'bout mom/mum mum/mom realize/realise behavior/behaviour yes/aye"
)
NAMES = ("Jamal", "Mei", "Priya", "Santiago", "Fatima", "Oluwaseun", "Emily", "Dmitri")
# A capitalised word inside a sentence, unless it is a day, a month or the like.
NAME = re.compile(
    r"(?<=[a-z,] )(?!\w+day|Jan|Feb|March|April|May|Ju[nl]|Aug|Sept|Oct|Nov|Dec|Christmas|God|"
    r"Mom|Mum|Dad|Okay)[A-Z][a-z]{2,}\b"
)


def replace_words(table: Mapping[str, str], text: str) -> str:
    pattern = r"\b(" + "|".join(map(re.escape, table)) + r")\b"
    return re.sub(pattern, lambda found: table[found[0].lower()], text, flags=re.I | re.ASCII)


def replace_names(text: str) -> str:
    return NAME.sub(lambda found: NAMES[sum(map(ord, found[0])) % len(NAMES)], text)


def unpunctuated(text: str) -> str:
    """As a speech recogniser gives it."""
    return " ".join(re.sub(r"[^\w\s'’]", " ", text).lower().split())


SWAPS: dict[str, Callable[[str], str]] = {
    "names": replace_names,
    "gender": partial(replace_words, GENDER),
    "dialect spelling": partial(replace_words, DIALECT),
    "no case or punctuation": unpunctuated,
}


def stability(bundle: Bundle, analysed: Sequence[Analysed]) -> Table:
    """Over the labelled records' turns that a swap changes."""
    labelled = [one for one in analysed if any(known for known, _ in one.pairs())]
    table = {}
    for name, swap in SWAPS.items():
        again = analyse(bundle, (_reworded(one.record, swap) for one in labelled))
        changed = [
            (old, new)
            for one, other in zip(labelled, again, strict=True)
            for old, new in zip(one.turns, other.turns, strict=True)
            if old.text != new.text
        ]
        if changed:
            same = sum(old.codes == new.codes for old, new in changed)
            shifts = [
                max(
                    abs(p - new.probabilities.get(code, p)) for code, p in old.probabilities.items()
                )
                for old, new in changed
            ]
            table[name] = {
                "turns changed": len(changed),
                "same codes": figure(same / len(changed)),
                "mean largest shift in a probability": figure(sum(shifts) / len(shifts)),
            }
    return table


def _reworded(record: Transcript, swap: Callable[[str], str]) -> Transcript:
    turns = [turn.model_copy(update={"text": swap(turn.text)}) for turn in record.turns]
    return record.model_copy(update={"turns": turns})
