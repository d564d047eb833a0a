"""The starter bundle's topics, as a reader of a report meets them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionlens_common.analyser import Setting, Spoken, windows
from sessionlens_topics.labeler import Labeler
from sessionlens_trainer.topics.evaluation import evaluate


@pytest.fixture(scope="module")
def labeler(starter):
    return Labeler(starter)


def framed(labeler, texts):
    turns = [Spoken(at, "client", text) for at, text in enumerate(texts)]
    return windows(Setting(), turns, labeler.before, labeler.after)


def names(labeler, *texts):
    return [label.topic and label.topic.name for label in labeler.analyse(framed(labeler, texts))]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("My mother’s been ringing my sister about it.", "Family"),
        ("I had six beers and then a bottle of wine.", "Alcohol, smoking and drugs"),
        ("MY BOSS SAYS I'LL LOSE THE JOB", "Work, school and money"),
        ("I lie awake for hours, I just can't sleep.", "Sleep and daily routine"),
        ("The voices were loud and I got paranoid.", "Voices and unusual beliefs"),
    ],
)
def test_a_clear_turn_gets_its_subject(labeler, text, name):
    assert names(labeler, text) == [name]


@pytest.mark.parametrize("filler", ["Mm-hm.", "Yeah, okay, I guess.", "Um, like, 25?", ""])
def test_a_filler_has_no_topic_even_amid_one(labeler, filler):
    assert names(labeler, "I drink wine and beer every day.", filler)[1] is None


def test_a_vague_turn_follows_its_neighbours_and_a_clear_one_does_not(labeler):
    drink, family = "I drink wine, beer, vodka.", "My mother, my father and my sister."
    vague = "And is that mostly at the weekend?"
    assert names(labeler, vague) == [None]
    assert names(labeler, drink, vague)[1] == "Alcohol, smoking and drugs"
    assert names(labeler, family, vague)[1] == "Family"
    assert names(labeler, drink, family)[1] == "Family"


WORDS = st.sampled_from(["mother", "beer", "job", "sleep", "um", "the", "weekend", "panic"])


@given(st.lists(st.text(max_size=20) | st.lists(WORDS).map(" ".join), min_size=1, max_size=8))
def test_a_label_depends_on_neither_batch_mates_nor_later_turns(labeler, texts):
    together = labeler.analyse(framed(labeler, texts))
    alone = [labeler.analyse(framed(labeler, texts[: at + 1])[-1:])[0] for at in range(len(texts))]
    assert together == alone


def test_no_topic_swamps_unseen_sessions_and_they_overlap_less_than_ldas(starter, unseen):
    scores = evaluate(starter, unseen)
    assert max(topic["share"] for topic in scores["topics"]) < 0.4
    assert 0.3 < scores["labelled_share"] < 0.8
    assert scores["etm"]["diversity"] > max(0.9, scores["lda"]["diversity"])
    assert scores["etm"]["npmi"] > 0.03
