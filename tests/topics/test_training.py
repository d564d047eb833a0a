from dataclasses import replace

import numpy as np
import pytest
import torch
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

from sessionlens_common.bundle import fingerprint
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Transcript, Turn
from sessionlens_topics.part import read_model
from sessionlens_trainer.topics import etm, train_part, vocabulary
from sessionlens_trainer.topics.quality import quality
from sessionlens_trainer.topics.settings import PRESETS
from sessionlens_trainer.topics.training import train

BRIEF = replace(PRESETS["quick"], topics=3, vector_epochs=2, steps=30)


def said(text, clients):
    turns = [Turn(speaker="client", text=text)]
    return [Transcript(client=f"c{at}", turns=turns) for at in range(clients)]


def test_names_fillers_and_one_persons_words_stay_out_of_the_vocabulary():
    corpus = [
        *said("Um, I told Zebulon about the gardens, yeah.", 5),
        *said("and then jennifer saw the garden", 5),
        *said("my xylophone, my xylophone, my xylophone", 2),
    ]
    known = vocabulary.build(corpus, anchors={"insomnia"})
    assert set(known.ids) == {"garden", "gardens", "insomnia"}
    assert known.ids["garden"] == known.ids["gardens"]


def test_nobody_in_the_sessions_becomes_a_word_of_the_starter(starter):
    _, known = read_model(starter.parts["topics"])
    assert known.keys().isdisjoint({"joanne", "curtis", "daniel", "rick", "dunleavy", "bev"})


def test_the_plain_model_finds_planted_topics_and_numpy_agrees_with_torch():
    random = np.random.default_rng(0)
    documents = [(at % 3 * 10 + random.integers(10, size=20)).tolist() for at in range(300)]
    settings = replace(PRESETS["paper"], topics=3, vector_epochs=10, steps=200)
    fitted = etm.fit(documents, etm.word_vectors(documents, 30, settings), [], settings)
    model = fitted.export()

    found = sorted(sorted(row) for row in model.top_words(10).tolist())
    assert found == [list(range(first, first + 10)) for first in (0, 10, 20)]
    assert len({model.topic([document]) for document in documents[:3]}) == 3
    mixed = np.array(documents[0] + documents[1][:5])
    bag = torch.tensor(np.bincount(mixed, minlength=30), dtype=torch.float32)
    expected = fitted.encode(bag[None])[0].softmax(dim=1)[0].detach().numpy()
    served = model.proportions(mixed, np.ones(len(mixed), np.float32))
    np.testing.assert_allclose(served, expected, atol=1e-5)


def test_a_clinics_subjects_name_topics_and_the_rest_are_named_by_their_words(fiction, tmp_path):
    subjects = tmp_path / "subjects.toml"
    subjects.write_text('"Kin" = "mother father sister"\n"Never said" = "quark gluon boson"')
    topics = train(fiction, tmp_path / "topics", BRIEF, subjects)
    assert [topic.name for topic in topics] == [
        "Kin",
        *(", ".join(t.words[:3]) for t in topics[1:]),
    ]
    assert "mother" in topics[0].words


def test_training_is_repeatable(fiction, tmp_path):
    for name in ("a", "b"):
        train(fiction[:20], tmp_path / name, BRIEF)
    assert fingerprint(tmp_path / "a") == fingerprint(tmp_path / "b")


def test_what_a_user_can_fix_is_said(fiction, tmp_path):
    with pytest.raises(UserError, match=r"18 topics need 270 passages.*this corpus has \d+"):
        train_part(fiction[:4], tmp_path, "default")
    with pytest.raises(UserError, match="choose from default, quick, paper"):
        train_part(fiction, tmp_path, "fast")
    (tmp_path / "bad.toml").write_text("Family = 3")
    with pytest.raises(UserError, match="not a TOML file"):
        train(fiction, tmp_path, BRIEF, tmp_path / "bad.toml")


def test_npmi_agrees_with_gensim_and_counts_pairs_that_never_meet():
    random = np.random.default_rng(1)
    documents = [(at % 2 * 4 + random.integers(8, size=5)).tolist() for at in range(400)]
    top = np.arange(8)[None]
    texts = [[str(word) for word in document] for document in documents]
    reference = CoherenceModel(
        topics=[[str(word) for word in top[0]]],
        texts=texts,
        dictionary=Dictionary(texts),
        coherence="c_npmi",
        processes=1,
    )
    assert quality(top, documents)["npmi"] == pytest.approx(reference.get_coherence(), abs=1e-6)

    apart = quality(np.array([[0, 1], [0, 2]]), [[0, 1], [2]])
    assert (apart["npmi"], apart["strict_npmi"], apart["diversity"]) == (0.5, 0, 0.75)
