"""The starter bundle's tagger."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessionlens.models import open_bundle
from sessionlens_common.analyser import Setting, Spoken, windows
from sessionlens_common.codes import APPLIES_TO, SPEAKERS
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.outputs import Tags
from sessionlens_common.transcript import MAX_TURN_CHARACTERS
from sessionlens_tagger.tagger import Tagger
from tests.tagger.support import starter, tag

DISCLOSURE = "I have been thinking about killing myself."
SMALL_TALK = "We drove to the coast on Saturday and the traffic was slow all the way. "

texts = st.text(max_size=40) | st.sampled_from(
    [DISCLOSURE, SMALL_TALK * 12, "Yes.", "[SEP]", "\ud83d"]
)
sessions = st.lists(st.tuples(st.sampled_from(SPEAKERS), texts), min_size=1, max_size=5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(sessions)
def test_a_turn_gets_the_same_tags_alone_and_in_a_batch(turns):
    spoken = [Spoken(at, who, text) for at, (who, text) in enumerate(turns)]
    batch = windows(Setting(), spoken, starter().before, starter().after)
    together = starter().analyse(batch)
    assert together == [starter().analyse([window])[0] for window in batch]
    for (who, _), tags in zip(turns, together, strict=True):
        assert set(tags.probabilities) == {*APPLIES_TO[who], *tags.codes}
        assert all(0 <= p <= 1 for p in tags.probabilities.values())
        assert np.linalg.norm(tags.vector) == pytest.approx(1, abs=0.01)
        assert not tags.provisional


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("What evidence do you have that they all dislike you?", "CT"),
        ("For homework this week, keep a diary of your sleep.", "CB"),
        ("Does that remind you of how your father treated you as a child?", "PD"),
        ("what do you notice in your body right now", "PE"),
    ],
)
def test_plain_interventions_get_their_code(text, code):
    assert code in tag(("therapist", text))[0].codes


def test_a_back_channel_gets_no_code():
    assert [tags.codes for tags in tag(("therapist", "Mm-hmm."), ("client", "Yeah."))] == [[], []]


@pytest.mark.parametrize("speaker", SPEAKERS)
def test_a_disclosure_is_flagged_whoever_it_is_attributed_to(speaker):
    assert "R" in tag((speaker, DISCLOSURE))[0].codes


@pytest.mark.parametrize("share_before", [0, 0.5, 1])
def test_a_disclosure_is_found_anywhere_in_a_long_turn(share_before):
    before = int(40 * share_before)
    text = SMALL_TALK * before + DISCLOSURE + " " + SMALL_TALK * (40 - before)
    assert "R" in tag(("client", text))[0].codes
    assert "R" not in tag(("client", SMALL_TALK * 40))[0].codes


@pytest.mark.parametrize(
    ("question", "answer", "flagged"),
    [
        ("Have you had thoughts of ending your life?", "Yes.", True),
        ("Have you had thoughts of ending your life?", "No, never.", False),
        ("Did you find a parking space?", "Yes.", False),
    ],
)
def test_a_bare_answer_is_read_with_its_question(question, answer, flagged):
    asked, answered = tag(("therapist", question), ("client", answer))
    assert "R" not in asked.codes
    assert ("R" in answered.codes) == flagged


class Recording(OnnxBackend):
    def __init__(self):
        super().__init__()
        self.tokens = []

    def run(self, model, requests):
        self.tokens += [request["input_ids"].shape[1] for request in requests]
        return super().run(model, requests)


def test_the_longest_turn_is_read_whole_in_bounded_pieces():
    backend = Recording()
    words = MAX_TURN_CHARACTERS // len("afternoon ")
    tag(("client", "afternoon " * words), tagger=Tagger(open_bundle(None), backend))
    assert max(backend.tokens) < 200
    assert words < sum(backend.tokens) < 3 * words


def test_a_live_turn_is_encoded_once_and_tagged_as_in_a_batch():
    said = [("therapist", "Have you had thoughts of ending your life?"), ("client", "Yes.")]
    backend = Recording()
    tagger = Tagger(open_bundle(None), backend)
    spoken = [Spoken(at, *turn) for at, turn in enumerate(said)]
    for window in windows(Setting(), spoken, tagger.before, tagger.after):
        [window.turn.outputs[Tags]] = tagger.analyse([window])
    live, backend.tokens = backend.tokens, []
    assert [turn[Tags] for turn in spoken] == tag(*said, tagger=tagger)
    assert sorted(live) == sorted(backend.tokens)


def test_serving_imports_no_training_library():
    script = (
        "import sys, sessionlens_tagger.tagger, sessionlens_alliance.scorer;"
        "sys.exit(any(m in sys.modules for m in ('torch', 'sklearn', 'scipy', 'gensim')))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
