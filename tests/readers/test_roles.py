"""Who is the therapist?"""

from pathlib import Path

import pytest

from sessionlens_common.readers import read_corpus
from sessionlens_common.roles.speech import CLEAR_LEAD, lead
from sessionlens_trainer.roles import everyday_words, fit_weights
from tests.readers.support import PLAIN, SAID, read, refusal, said

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"
UNSEEN = list(read_corpus(EXAMPLES / "fiction-dev.jsonl"))
NAMED = PLAIN.replace("Therapist:", "Dana Okafor:").replace("Client:", "Renée Müller:")


@pytest.mark.parametrize("skip", [0, 1])
def test_roles_come_from_what_is_said_not_from_who_starts(skip):
    for session in UNSEEN:
        turns = session.turns[skip:]
        first = turns[0].speaker
        text = "".join(f"Speaker {1 + (t.speaker != first)}: {t.text}\n" for t in turns)
        assert read(text).turns[0].speaker == first


def test_the_decision_is_stated():
    assert read(NAMED).notes[0].startswith("Read Dana Okafor as the therapist and Renée Müller")


@pytest.mark.parametrize("name", ["Renée Müller", "RENÉE", "renee", "Dr Renée Müller"])
def test_the_option_overrides_the_decision(name):
    assert read(NAMED, therapist=name).turns[0].speaker == "client"


def test_the_option_overrides_labels_and_is_ignored_where_labels_leave_no_need():
    assert read(PLAIN, therapist="Client").turns[0].speaker == "client"
    assert said(read(PLAIN, therapist="Dana")) == SAID


def test_an_unknown_name_is_answered_with_the_speakers():
    assert '"Dana Okafor" or "Renée Müller"' in refusal(NAMED, therapist="Sam")


def test_a_close_call_asks():
    text = "Ann: Okay.\nBob: Okay.\n" * 5
    assert "--therapist" in refusal(text)
    assert read(text, therapist="Bob").turns[0].speaker == "client"


def test_labels_are_followed_but_questioned_when_the_speech_disagrees():
    swapped = {"therapist": "C", "client": "T"}
    session = read("".join(f"{swapped[t.speaker]}: {t.text}\n" for t in UNSEEN[0].turns))
    assert session.turns[0].speaker != UNSEEN[0].turns[0].speaker
    assert "talks like one" in session.notes[0]


def test_training_gives_weights_that_tell_unseen_speakers_apart():
    sessions = list(read_corpus(EXAMPLES / "fiction.jsonl"))
    weights = fit_weights(sessions)
    for session in UNSEEN:
        sides = ([t.text for t in session.turns if t.speaker == s] for s in ("therapist", "client"))
        assert lead(*sides, weights) > CLEAR_LEAD
    words = everyday_words(sessions)
    assert "week" in words
    assert "curtis" not in words
