"""Reads the corpora that models are trained and scored on, and splits them by client."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from sessionlens_common.analyser import Setting, Spoken, Window, windows
from sessionlens_common.codes import APPLIES_TO, CODES, INTERVENTIONS, RISK, RUPTURES, SIGNALS
from sessionlens_common.errors import UserError
from sessionlens_common.readers import read_corpus
from sessionlens_common.transcript import Transcript, Turn
from sessionlens_tagger.passages import REACH
from sessionlens_trainer.labelled_table import read_labelled

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
CORPUS_SUFFIXES = (".jsonl", *TABLE_SUFFIXES)
SHORTEST_SESSION = 6  # turns
FAMILIES = (tuple(INTERVENTIONS), (*SIGNALS, *RUPTURES), (RISK,))
# These records sit among fully labelled ones, but nobody labelled their alliance.
RISK_EXCHANGES = "exchange-risk-"


def load(paths: Sequence[Path]) -> list[Transcript]:
    """Every record in these files and folders, each knowing what it is `labelled_for`."""
    return [record for file in _files(paths) for record in _read(file)]


def field(record: Transcript, name: str) -> object:
    """A field that the corpus added, or None."""
    return (record.model_extra or {}).get(name)


def from_store(record: Transcript) -> bool:
    """Exported from a clinic's store: only the turns that a person looked at have codes."""
    return field(record, "source") == "store"


def labelled_for(record: Transcript) -> frozenset[str]:
    """The codes whose absence from this record's turns means that they do not apply."""
    declared = field(record, "labelled_for")
    return frozenset(declared if isinstance(declared, list) else CODES)


def record_windows(record: Transcript) -> list[Window]:
    spoken = [Spoken(at, turn.speaker, turn.text) for at, turn in enumerate(record.turns)]
    reach = max(map(max, REACH.values()))
    return windows(Setting(), spoken, reach, reach)


def labels(record: Transcript, turn: Turn) -> dict[str, bool]:
    """Whether each code applies, among the codes that this turn was labelled for."""
    if turn.codes is None:
        return {}
    known = labelled_for(record).difference(turn.unjudged)
    return {code: code in turn.codes for code in APPLIES_TO[turn.speaker] if code in known}


def without_revision(corpus: Sequence[Transcript]) -> list[Transcript]:
    """Leaves out the records that are kept for the safety reader's last epoch."""
    return [record for record in corpus if not field(record, "revision")]


def is_session(record: Transcript) -> bool:
    """As against a single turn or exchange, written or cut out as an example."""
    return len(record.turns) >= SHORTEST_SESSION


def is_typical(record: Transcript) -> bool:
    """Whether its labels show how common each code is. People correct the turns that stand out."""
    return is_session(record) and not from_store(record)


def each_once(corpus: Sequence[Transcript]) -> list[Transcript]:
    """A session that several raters coded, only once: for what learns from the words alone."""
    keys = ((r.client, r.id) if field(r, "rater") else at for at, r in enumerate(corpus))
    return list(dict(zip(keys, corpus, strict=True)).values())


def group(record: Transcript) -> str:
    """What must stay on one side of a split: a set of related examples, or a client."""
    named = field(record, "group") or record.client or record.id
    return str(named or " ".join(turn.text for turn in record.turns[:3]))


def split(
    corpus: Sequence[Transcript], share: float, exact: bool = False
) -> tuple[list[Transcript], list[Transcript]]:
    """The rest, and about `share` of the groups. A group keeps its side as the corpus grows,
    unless the share must be `exact`."""
    places = {name: _place(name) for name in map(group, corpus)}
    if len(places) < 2:
        raise UserError("training needs sessions of at least two clients, to hold some out")
    ranked = sorted(places.values())
    cut = ranked[max(0, round(share * len(ranked)) - 1)] if exact else share
    cut = min(max(cut, ranked[0]), ranked[-2])  # neither side may be empty
    rest = [record for record in corpus if places[group(record)] > cut]
    return rest, [record for record in corpus if places[group(record)] <= cut]


def _place(name: str) -> float:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6]) / 2**48


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            found = sorted(p for p in path.rglob("[!.]*") if p.suffix.lower() in CORPUS_SUFFIXES)
            if not found:
                raise UserError(f"{path} holds no corpus file ({', '.join(CORPUS_SUFFIXES)})")
            yield from found
        elif path.is_file():
            yield path
        else:
            raise UserError(f"{path} does not exist")


def _read(file: Path) -> list[Transcript]:
    records = (
        read_labelled(file) if file.suffix.lower() in TABLE_SUFFIXES else list(read_corpus(file))
    )
    used = {code for record in records for turn in record.turns for code in turn.codes or ()}
    if not used <= set(CODES):
        raise UserError(f"{file} has codes outside the codebook: use {', '.join(CODES)}")
    # A file that never uses a family of codes was not labelled for it.
    inferred = [code for family in FAMILIES if used.intersection(family) for code in family]
    return [_declare(record, inferred, file) for record in records]


def _declare(record: Transcript, inferred: list[str], file: Path) -> Transcript:
    if record.id.startswith(RISK_EXCHANGES):
        inferred = [*INTERVENTIONS, RISK]
    if from_store(record):  # a correction or a confirmation settles all of that turn's codes
        inferred = list(CODES)
    declared = field(record, "labelled_for") or inferred
    if declared == "all":
        declared = list(CODES)
    if not isinstance(declared, list) or any(code not in CODES for code in declared):
        raise UserError(f'{file}: labelled_for must be "all" or a list of codes')
    return record.model_copy(update={"labelled_for": declared, "file": file.stem})
