"""Any conversation, written as each tool writes it, is read back."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessionlens_common.readers import read_bytes
from tests.readers.support import SAID, read, said
from tests.readers.writers import WRITERS

AWKWARD = [
    *("Honestly:", "10:30", "R&D", "<3", "=SUM(A1)", '"quoted"', "a;b", "x,y", "it’s"),
    *("café", "🙂", "20", "-->", "(really)", "50%", "a|b", "\\n", "{so}", "Note:", "#1", "<tag>"),
]
EVERYDAY = ["I", "you", "feel", "think", "the", "work", "sleep", "and", "was", "is", "not", "home"]
NAMES = [("Dana Okafor", "Renée Müller"), ("Speaker 2", "Speaker 1"), ("THERAPIST", "CLIENT")]


@st.composite
def speech(draw):
    words = draw(st.lists(st.sampled_from(EVERYDAY), min_size=4, max_size=12))
    for word in draw(st.lists(st.sampled_from(AWKWARD), max_size=2)):
        words.insert(draw(st.integers(1, len(words))), word)
    return " ".join(words) + draw(st.sampled_from(".?"))


quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("name", WRITERS)
@quick
@given(
    turns=st.lists(st.lists(speech(), min_size=1, max_size=3), min_size=2, max_size=7),
    names=st.sampled_from(NAMES),
    first=st.integers(0, 1),
    offset=st.integers(0, 4_000_000),
)
def test_what_is_written_is_read(name, turns, names, first, offset):
    cues, expected = [], []
    for index, texts in enumerate(turns, first):
        starts = [(offset + 2500 * (len(cues) + n)) / 1000 for n in range(len(texts))]
        cues += [(names[index % 2], text, at) for text, at in zip(texts, starts, strict=True)]
        expected.append((("therapist", "client")[index % 2], " ".join(texts), starts[0]))
    session = read(WRITERS[name](cues), name, therapist=names[0])
    assert [(turn.speaker, turn.text, turn.start) for turn in session.turns] == expected


@quick
@given(st.lists(st.tuples(st.sampled_from(["therapist", "client"]), speech()), min_size=1))
def test_a_corpus_record_keeps_its_turns_as_given(turns):
    record = {"turns": [{"speaker": who, "text": f" {text} (pause)"} for who, text in turns]}
    session = read(json.dumps(record), "corpus.jsonl")
    assert said(session) == [(turn["speaker"], turn["text"]) for turn in record["turns"]]


@pytest.mark.parametrize("name", WRITERS)
@settings(quick, max_examples=40)
@given(cut=st.floats(0, 1), length=st.integers(0, 40), junk=st.binary(max_size=8))
def test_a_damaged_file_gives_a_session_or_a_message_but_never_raises(name, cut, length, junk):
    written = WRITERS[name]([(who, text, 3.0 * n) for n, (who, text) in enumerate(SAID)])
    data = written.encode() if isinstance(written, str) else written
    at = int(cut * len(data))
    assert list(read_bytes(name, data[:at] + junk + data[at + length :]))
