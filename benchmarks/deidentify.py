"""What de-identification finds in fictional sessions, what it hides wrongly, and its speed."""

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import Row, take
from sessionlens_gateway.deidentify import Redactor, Span, fetch
from tests.support.stack import ROOT

MODEL = Path.home() / ".cache" / "sessionlens" / "names"
DEV, TEST = (ROOT / "data" / "names" / f"{part}.jsonl" for part in ("dev", "test"))
SESSION = 200  # turns
TARGET = 0.98

_MARKED = re.compile(r"\{(.+?)\|([A-Z]+)\}")
_WORD = re.compile(r"(?<!\w')\w+")
# The marks inside an email address or a date stay.
_PUNCTUATION = re.compile(r'"|[.,;:?!]+(?="?(?: |$))')


def bare(text: str) -> str:
    return _PUNCTUATION.sub("", text).lower()


FORMS: dict[str, Callable[[str], str]] = {
    "as written": str,
    "lower case": str.lower,
    "lower case, no punctuation": bare,
}


class Score(NamedTuple):
    marked: Counter[str]  # mentions, by kind
    missed: list[tuple[str, str]]  # kind and words
    ordinary: int
    wrongly_hidden: list[str]


def measure(corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    fetch(MODEL)
    redactor = Redactor(MODEL)
    for form, told in product(FORMS, (True, False)):
        yield from _rows(
            f"{form}, {'with' if told else 'without'} known names",
            score(redactor, TEST, FORMS[form], told),
        )
    for length in (SESSION, 10 * SESSION):
        texts = [turn["text"] for turn in chain(*take(corpora, length))][:length]
        began = time.process_time()
        redactor.redact(texts)
        speed = sum(len(text.split()) for text in texts) / (time.process_time() - began)
        yield Row(f"de-identify a session of {length:,} turns", f"{speed:,.0f} words a CPU second")


def score(redactor: Redactor, file: Path, form: Callable[[str], str], told: bool) -> Score:
    """A mention is found when every word of it is hidden, under whichever placeholder."""
    marked: Counter[str] = Counter()
    missed, ordinary, wrong = [], 0, []
    for session in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        turns = [_unmark(turn["text"], form) for turn in session["turns"]]
        found = redactor.find([text for text, _ in turns], session["known"] if told else ())
        for (text, labels), spans in zip(turns, found, strict=True):
            hidden, labelled = _covered(spans), _covered(labels)
            for start, end, kind in labels:
                marked[kind] += 1
                words = [w for w in _WORD.finditer(text, start, end) if w[0].lower() != "the"]
                if not all(hidden.issuperset(range(*word.span())) for word in words):
                    missed.append((kind, text[start:end]))
            plain = [word for word in _WORD.finditer(text) if word.start() not in labelled]
            ordinary += len(plain)
            wrong += [word[0] for word in plain if word.start() in hidden]
    return Score(marked, missed, ordinary, wrong)


def _rows(setting: str, scored: Score) -> Iterator[Row]:
    names, others = scored.marked["NAME"], scored.marked.total() - scored.marked["NAME"]
    missed = Counter(kind for kind, _ in scored.missed)
    found = names - missed.pop("NAME", 0)
    yield Row(f"names found, {setting}", _share(found, names), "98%", found >= TARGET * names)
    lost = "".join(f"; {count} {kind} missed" for kind, count in missed.most_common())
    yield Row("other identifiers found", _share(others - missed.total(), others) + lost)
    yield Row("ordinary words hidden", _share(len(scored.wrongly_hidden), scored.ordinary))


def _unmark(marked: str, form: Callable[[str], str]) -> tuple[str, list[Span]]:
    kinds = iter(kind for _, kind in _MARKED.findall(marked))
    text, labels = "", []
    for at, piece in enumerate(re.split("[{}]", form(_MARKED.sub(r"{\1}", marked)))):
        if at % 2:
            labels.append(Span(len(text), len(text) + len(piece), next(kinds)))
        text += piece
    return text, labels


def _covered(spans: Sequence[Span]) -> set[int]:
    return {at for span in spans for at in range(span.start, span.end)}


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part:,} of {whole:,})"
