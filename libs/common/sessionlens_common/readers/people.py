"""From a file's labels to the two people whose session it is."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby

from sessionlens_common.errors import UserError
from sessionlens_common.readers import names
from sessionlens_common.readers.draft import Cue, counted, listed
from sessionlens_common.readers.english import everyday_words
from sessionlens_common.roles.labels import spelled_role, stated_role

_UNKNOWN = re.compile(
    r"(?:unknown|unidentified)(?:[ _]speaker)?|speaker[ _](?:unknown|\?+)|\?+|nan"
)
_NUMBER_WORDS = {3: "three", 4: "four", 5: "five"}
# Someone who says no more than this is passing through.
_VISITOR_TURNS = 4
_VISITOR_WORDS = 80
_MOST_LABELS = 50


def two_people(cues: Sequence[Cue]) -> tuple[list[Cue], list[str]]:
    """The cues of the two people, each under one label, and notes on what that took."""
    labels = Counter(cue.speaker for cue in cues if cue.speaker)
    if not labels:
        raise UserError(
            "the file has no speaker labels; export it with speaker names, "
            'or start each turn with "Therapist:" or "Client:"'
        )
    person, notes = _people(labels)
    speaker = next(filter(None, (person.get(cue.speaker or "") for cue in cues)))
    unnamed = 0
    for cue in cues:
        named = person.get(cue.speaker or "")
        unnamed += not named
        cue.speaker = speaker = named or speaker
    if unnamed:
        notes.append(
            f"Read {counted(unnamed, 'passage')} with no speaker as part of the turn beside."
        )

    turns = Counter(who or "" for who, _ in groupby(cue.speaker for cue in cues))
    if len(turns) < 2:
        raise UserError(
            f"only one speaker was found ({speaker}), and two are needed; "
            "export it with each person labelled"
        )
    if len(turns) == 2:
        return list(cues), notes
    words: Counter[str] = Counter()
    for cue in cues:
        words[cue.speaker or ""] += len(cue.text.split())
    one, other, *rest = sorted(turns, key=lambda who: (-turns[who], -words[who]))
    brief = min(_VISITOR_TURNS, max(1, turns[other] // 3))
    active = [
        who
        for who in rest
        if turns[who] > brief or words[who] > min(_VISITOR_WORDS, words[other]) or turns[other] < 2
    ]
    if active or len(rest) > 3:
        everyone = [one, other, *(active or rest)]
        raise UserError(
            f"{_NUMBER_WORDS.get(len(everyone), len(everyone))} people take an active part "
            f"({listed(everyone)}), and only two-person sessions are read; "
            "if two labels are one person, give them the same name"
        )
    notes += [
        f"Left out {counted(turns[who], 'turn')} ({counted(words[who], 'word')}) by {who}, "
        "who is neither therapist nor client."
        for who in rest
    ]
    return [cue for cue in cues if cue.speaker in (one, other)], notes


def _people(labels: Counter[str]) -> tuple[dict[str, str], list[str]]:
    """Each label's person. A label that is left out names nobody."""
    series = defaultdict(list)
    for label in labels:
        series[names.key(names.without_number(label))].append(label)
    shown: dict[str, str] = {}
    person = {}
    for label, _ in labels.most_common():
        name = " ".join(label.split())[:80]
        name = f"Speaker {name}" if name.isdigit() else name
        stem = names.without_number(name)
        if len(series) > 1 and _counts_turns(stem, series[names.key(stem)], labels):
            name = stem
        person[label] = shown.setdefault(names.key(name).rstrip("."), name)

    notes = []
    if 2 < len(shown) <= _MOST_LABELS:
        kept: list[str] = []
        uses = Counter[str]()
        for label, name in person.items():
            uses[name] += labels[label]
        renamed = {}
        for name, count in uses.most_common():
            same = [k for k in kept if _same_person(name, k, rare=count <= min(3, uses[k] / 4))]
            if len(same) == 1:
                renamed[name] = same[0]
                notes.append(f"Read {name} as {same[0]}.")
            elif not _UNKNOWN.fullmatch(names.key(name)):
                kept.append(name)
                renamed[name] = name
        if len(kept) >= 2:
            person = {label: renamed[name] for label, name in person.items() if name in renamed}
        else:
            notes = []
    return person, notes


def _counts_turns(stem: str, series: Sequence[str], labels: Counter[str]) -> bool:
    """`T1`, `T2`, `T3` number one person's turns; `Client 1` and `Client 2` are a couple."""
    if not (stated_role(stem) or len(stem) <= 2):
        return False
    uses = [labels[label] for label in series]
    # The numbering may start again, as in a verbatim of several excerpts.
    return sum(uses) <= 1.25 * len(uses) or (len(uses) > 5 and max(uses) <= min(uses) + 2)


def _same_person(name: str, other: str, rare: bool) -> bool:
    """A shorter form, initials, a device's name, the same role, or a slip of the keyboard."""
    if re.findall(r"\d+", name) != re.findall(r"\d+", other):
        return False
    a, b = (
        re.findall(r"[^\W\d_]+", re.sub(r"'s (?:i?phone|ipad|laptop)", "", names.key(bare)))
        for bare in map(names.without_asides, (name, other))
    )
    short, long = sorted((a, b), key=len)
    if not short:
        return False
    if stated_role(name) and len(long) == 1 and stated_role(name) == stated_role(other):
        # Beside T and C, a P may be the partner.
        return rare or bool(spelled_role(name) or spelled_role(other))
    if not rare and all(names.without_asides(label) != label for label in (name, other)):
        return False  # Client (wife) and Client (husband)
    # Client's mother and Client Partner are not the client.
    relative = ("s" in long and "s" not in short) or bool(
        stated_role(short[0]) and everyday_words() & (set(long) - set(short))
    )
    if (set(short) <= set(long) and not relative) or "".join(short) == "".join(w[0] for w in long):
        return True
    alike = (SequenceMatcher(None, x, y).ratio() > 0.8 for x, y in zip(a, b, strict=True))
    return rare and len(a) == len(b) and all(alike)
