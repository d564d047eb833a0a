"""Conversations to test with, and what it means for two analyses to agree."""

import json
import shutil

import pytest

import sessionlens
from sessionlens.models import open_bundle
from sessionlens_common.bundle import assemble
from tests.support.stack import ROOT

FICTION = ROOT / "data" / "examples" / "fiction-dev.jsonl"
DISCLOSURE = "I have been thinking about killing myself, and I have the pills saved up at home."
CALM = [
    {"speaker": speaker, "text": text}
    for speaker, text in (
        ("therapist", "Good to see you. What would you like us to work on today?"),
        ("client", "Work, mostly. My manager moved the deadline and the whole office is tense."),
        ("therapist", "So the job is asking more of you than it used to."),
        ("client", "Yes, and I told my sister about it over dinner, which helped."),
        ("therapist", "Mm-hmm."),
        ("client", "She said I should ask my boss for a smaller project."),
        ("therapist", "For homework, could you write down what you would say to him?"),
        ("client", "That makes sense to me. I will try it before Thursday."),
    )
]
TOLERANCE = 1e-3
AGREED = {"consent": ["analysis"]}


def with_disclosure(at=3):
    return [*CALM[:at], {"speaker": "client", "text": DISCLOSURE}, *CALM[at + 1 :]]


def fiction():
    """Each session's turns, without their labels."""
    records = map(json.loads, FICTION.read_text(encoding="utf-8").splitlines())
    return [[{"speaker": t["speaker"], "text": t["text"]} for t in r["turns"]] for r in records]


def embedded(*conversations, models=None, **setting):
    transcripts = [sessionlens.Transcript(turns=turns, **setting) for turns in conversations]
    results = sessionlens.analyze(*transcripts, models=models)
    return [result.model_dump(mode="json")["turns"] for result in results]


def assert_same(turns, expected):
    """The same codes, topics and suggestions, and numbers within TOLERANCE."""
    assert [turn["index"] for turn in turns] == [turn["index"] for turn in expected]
    for turn, right in zip(turns, expected, strict=True):
        numbers = {n: pytest.approx(right[n], abs=TOLERANCE) for n in ("probabilities", "alliance")}
        assert turn | {"person_codes": None} == right | numbers


def second_bundle(folder):
    """The starter's models under another version."""
    parts = open_bundle(None).parts
    parts["tagger"] = shutil.copytree(parts["tagger"], folder / ".tagger")
    (parts["tagger"] / "edition.txt").write_text("second")
    return assemble(parts, folder / "second")
