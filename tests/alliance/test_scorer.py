"""Alliance by the default method and by the paper's inventory, through real bundles."""

import numpy as np
import pytest

from sessionlens.cli.train_tagger import alliance as train_alliance
from sessionlens.models import open_bundle
from sessionlens_alliance import doc2vec, inventory
from sessionlens_alliance.scorer import Scorer
from sessionlens_common.analyser import Setting, Spoken, windows
from sessionlens_common.bundle import assemble
from sessionlens_common.errors import UserError
from sessionlens_common.outputs import Tags
from sessionlens_trainer.alliance import parts
from sessionlens_trainer.alliance.inventory import OWN, read_inventory
from sessionlens_trainer.corpus import load
from tests.tagger.support import DATA, tag

CORPUS = DATA / "examples" / "fiction-dev.jsonl"


def score(text, speaker="client", models=None):
    turn = Spoken(0, speaker, text, {Tags: tag((speaker, text))[0]})
    return Scorer(open_bundle(models)).analyse(windows(Setting(), [turn], 0, 0))[0]


@pytest.mark.parametrize(
    ("scale", "good", "poor"),
    [
        ("bond", "I trust you.", "I don't trust you."),
        ("task", "This exercise is helping me.", "This exercise is not helping me."),
        ("goal", "That is exactly what I want to work on.", "That is not what I want to work on."),
    ],
)
def test_opposites_fall_on_either_side_of_zero(scale, good, poor):
    assert getattr(score(good).alliance, scale) > 0 > getattr(score(poor).alliance, scale)


def test_sadness_is_no_sign_of_a_poor_alliance():
    scores = score("I have felt so sad and empty since my mother died.")
    assert max(map(abs, scores.alliance.model_dump().values())) < 0.15
    assert scores.similarities is None


@pytest.mark.parametrize("method", ["inventory-doc2vec", "inventory-encoder"])
def test_a_statement_is_most_like_itself_and_its_wording_stays_out(tmp_path, method):
    out = tmp_path / "bundle"
    train_alliance([CORPUS] if "doc2vec" in method else None, out, method=method)
    for speaker, statements in read_inventory(OWN).statements.items():
        similarities = score(statements[25], speaker, out).similarities
        assert len(similarities) == 36
        assert similarities[25] == pytest.approx(1, abs=0.002) == max(similarities)
        assert not any(statements[25].encode() in f.read_bytes() for f in out.glob("alliance/*"))
    assert np.isfinite(score("", models=out).similarities).all()


def test_an_inventory_embedded_by_another_encoder_is_refused(tmp_path):
    train_alliance(None, tmp_path / "a", method="inventory-encoder")
    own = open_bundle(tmp_path / "a").parts
    with pytest.raises(UserError, match="another encoder"):
        Scorer(assemble(own | {"encoder": own["safety"]}, tmp_path / "b"))


@pytest.mark.parametrize(
    ("item", "scale", "sign"), [(2, "task", 1), (33, "task", -1), (1, "bond", -1), (32, "goal", 1)]
)
def test_similarities_are_summed_by_the_key(item, scale, sign):
    axes = np.eye(36, dtype=np.float32)
    scores = inventory.score(5 * axes[item - 1], axes, read_inventory(OWN).key)
    expected = {"task": 0, "bond": 0, "goal": 0, scale: round(sign / 12, 4)}
    assert scores.alliance.model_dump() == expected


def test_doc2vec_inference_agrees_with_gensim(tmp_path):
    corpus = load([CORPUS])
    model = parts.train_doc2vec(corpus)
    parts.save_doc2vec(model, tmp_path / "model.npz")
    ours = doc2vec.Doc2Vec(tmp_path / "model.npz")
    texts = [turn.text for turn in corpus[0].turns if len(turn.text.split()) > 5]
    mine = np.array([inventory.unit(ours.infer(text)) for text in texts])
    theirs = np.array([inventory.unit(model.infer_vector(doc2vec.words(text))) for text in texts])
    cosines = mine @ theirs.T
    assert np.median(cosines.diagonal()) > 0.9
    assert (cosines.argmax(1) == np.arange(len(texts))).mean() > 0.9


def test_a_clinics_inventory_may_have_its_own_key_and_order(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Item;Statement;Scale;Sign\n2;Second;Bond;-1\n1;First;Task;+\n3;Third;Goal;1\n"
    )
    own = read_inventory(tmp_path / "a.csv")
    assert own.statements["therapist"] == own.statements["client"] == ["First", "Second", "Third"]
    assert [(i.scale, i.sign) for i in own.key] == [("task", 1), ("bond", -1), ("goal", 1)]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("item,statement\n1,One\n2,Two\n", "add scale and sign"),
        ("item,statement\n1,One\n1,Two\n", "each once"),
        ("item,statement\n1,\n", "row 2"),
        ("item,statement,scale,sign\n1,One,task,1\n", "no item for the bond scale"),
        ("item,statement,scale,sign\n1,One,warmth,1\n", "item 1: the scale"),
    ],
)
def test_a_faulty_inventory_is_explained(tmp_path, content, problem):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(UserError, match=problem):
        read_inventory(tmp_path / "a.csv")
