"""A bundle trained on a clinic's export must not carry one client's words to another."""

from dataclasses import replace

import pytest

from sessionlens_common.transcript import Transcript, Turn
from sessionlens_topics.part import read_model
from sessionlens_trainer import corpus
from sessionlens_trainer.topics import vocabulary
from sessionlens_trainer.topics.documents import documents
from sessionlens_trainer.topics.settings import PRESETS
from sessionlens_trainer.topics.training import train
from tests.support.stack import ROOT

BRIEF = replace(PRESETS["quick"], topics=3, vector_epochs=2, steps=30)


def record(text, **fields):
    return Transcript(turns=[Turn(speaker="client", text=text)], **fields)


def adding(words, session):
    turns = [turn.model_copy(update={"text": f"{turn.text} {words}"}) for turn in session.turns]
    return session.model_copy(update={"turns": turns})


def holds(folder, word):
    return any(word.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.fixture(scope="module")
def fiction():
    return corpus.load([ROOT / "data" / "examples" / "fiction.jsonl"])[:21]


def test_a_placeholder_is_not_counted_as_the_word_inside_it():
    text = "garden [POSTCODE] garden [DATE]'s garden [ORGANISATION]"
    export = [record(text, client=f"c{at}") for at in range(5)]
    known = vocabulary.build(export, anchors={"date"})
    assert set(known.ids) == {"garden", "date"}
    assert documents(export[:1], known.ids) == [[known.ids["garden"]] * 3]


def test_many_sessions_of_one_client_count_as_one_client():
    def words(client):
        export = [record("xylophone", id=at, group=f"g{at}", client=client(at)) for at in range(9)]
        return vocabulary.build(export, set()).words

    assert words(lambda at: "c1") == []
    assert words(lambda at: f"c{at}") == ["xylophone"]


def test_topics_show_no_placeholder_and_no_word_of_a_single_client(fiction, tmp_path):
    export = [
        adding("xylophone triplets" if one.client == fiction[0].client else "[POSTCODE]", one)
        for one in fiction
    ]
    subjects = tmp_path / "subjects.toml"
    subjects.write_text('"Kin" = "mother father sister triplets"')
    topics = train(export, tmp_path / "topics", BRIEF, subjects)

    assert "mother" in topics[0].words
    assert "triplets" in read_model(tmp_path / "topics")[1]  # the clinic listed it
    assert not any("triplets" in (topic.name, *topic.words) for topic in topics)
    assert not holds(tmp_path / "topics", "xylophone")
    assert not holds(tmp_path / "topics", "postcode")
