"""Chooses the words that may stand for a subject: no fillers, no names, nobody's own words."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from gensim.parsing.porter import PorterStemmer
from gensim.parsing.preprocessing import STOPWORDS

from sessionlens_common.transcript import Transcript
from sessionlens_topics.words import words, written_words
from sessionlens_trainer.corpus import group
from sessionlens_trainer.topics.documents import without_placeholders

MOST_WORDS = 5000
LEAST_CLIENTS = 3
_SENTENCE_END = re.compile(r"[.?!:\n\"“]")
_NAME_SHARE = 0.5  # a word capitalised in mid-sentence this often is a name


@dataclass(frozen=True)
class Vocabulary:
    ids: dict[str, int]  # the inflections of a word share its id
    words: list[str]  # by id, in the commonest inflection
    shared: frozenset[int]  # heard with several clients: only these may be shown for a topic


def build(corpus: Sequence[Transcript], anchors: Set[str]) -> Vocabulary:
    """Anchor words are always in. Any other must be heard with several clients, so that the
    bundle points to none of them."""
    counts: Counter[str] = Counter()
    clients: dict[str, set[str]] = defaultdict(set)
    for session in corpus:
        spoken = [word for turn in session.turns for word in words(without_placeholders(turn.text))]
        counts.update(spoken)
        owner = session.client or group(session)
        for word in set(spoken):
            clients[word].add(owner)

    stem = cache(PorterStemmer().stem)
    fillers = {stem(word) for word in _listed("fillers.txt")}
    barred = STOPWORDS | _listed("names.txt") | _capitalised(corpus)
    forms: dict[str, list[str]] = defaultdict(list)
    shared = {word for word, owners in clients.items() if len(owners) >= LEAST_CLIENTS}
    for word in sorted(counts.keys() | anchors, key=lambda word: (-counts[word], word)):
        plain = len(word) > 2 and "'" not in word and word not in barred
        if word in anchors or (plain and word in shared and stem(word) not in fillers):
            forms[stem(word)].append(word)
    kept = [
        same
        for rank, same in enumerate(forms.values())
        if rank < MOST_WORDS or not anchors.isdisjoint(same)
    ]
    return Vocabulary(
        {form: at for at, same in enumerate(kept) for form in same},
        [next((form for form in same if form in shared), same[0]) for same in kept],
        frozenset(at for at, same in enumerate(kept) if not shared.isdisjoint(same)),
    )


def _capitalised(corpus: Sequence[Transcript]) -> set[str]:
    inside: Counter[str] = Counter()
    capitals: Counter[str] = Counter()
    for session in corpus:
        for turn in session.turns:
            for sentence in _SENTENCE_END.split(without_placeholders(turn.text)):
                for word in written_words(sentence)[1:]:
                    inside[word.lower()] += 1
                    capitals[word.lower()] += word[0].isupper() and not word.isupper()
    return {word for word, count in inside.items() if capitals[word] >= _NAME_SHARE * count}


def _listed(name: str) -> set[str]:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return {word for line in lines if not line.startswith("#") for word in line.split()}
