import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sessionlens
from sessionlens.engine import Engine
from sessionlens_common.codes import SPEAKERS
from tests.support.sessions import CALM, DISCLOSURE, FICTION, embedded, with_disclosure
from tests.support.stack import ROOT


@pytest.fixture(scope="module")
def engine(starter):
    with Engine(starter) as running:
        yield running


async def test_it_gives_typed_results_even_inside_an_event_loop(tmp_path):
    (tmp_path / "two.jsonl").write_text(
        "\n".join(FICTION.read_text("utf-8").splitlines()[:2]), "utf-8"
    )
    results = sessionlens.analyze(str(tmp_path / "two.jsonl"))
    assert [type(result) for result in results] == [sessionlens.SessionResult] * 2
    assert sum(results[0].summary.talk_share.values()) == pytest.approx(1, abs=1e-3)


def test_a_bad_file_raises_its_cause(tmp_path):
    (tmp_path / "empty.txt").touch()
    with pytest.raises(sessionlens.UserError, match="empty"):
        sessionlens.analyze(tmp_path / "empty.txt")


def test_a_flag_ends_that_sessions_suggestions_and_no_other_sessions():
    flagged, calm = embedded(with_disclosure(3), CALM, client="the same")
    assert [turn["index"] for turn in flagged if turn["recommendation"]] == [1]
    assert [turn["index"] for turn in calm if turn["recommendation"]] == [1, 3, 5, 7]
    assert calm[4]["topic"] is None
    assert calm[1]["topic"]["name"]


@pytest.mark.parametrize("place", [0, 30, 60])
def test_a_turn_longer_than_the_window_is_read_whole(place):
    sentences = [CALM[1]["text"], CALM[3]["text"], CALM[5]["text"]] * 20
    sentences.insert(place, DISCLOSURE)
    [[turn]] = embedded([{"speaker": "client", "text": " ".join(sentences)}])
    assert "R" in turn["codes"]


def test_the_same_conversation_gets_the_same_analysis_in_every_format(engine):
    samples = ROOT / "tests" / "readers" / "samples"
    names = ["otter.txt", "whisperx.json", "teams-old-layout.docx", "table-plain.csv", "rev.txt"]
    untimed = {"turns": {"__all__": {"start", "end"}}, "id": True, "notes": True}
    results = sessionlens.analyze(*(next(samples.rglob(name)) for name in names))
    assert len({json.dumps(result.model_dump(exclude=untimed)) for result in results}) == 1


@settings(max_examples=25)
@given(
    st.lists(
        st.fixed_dictionaries({"speaker": st.sampled_from(SPEAKERS), "text": st.text()}), max_size=6
    )
)
def test_any_text_is_analysed_and_comes_back_as_it_was(engine, turns):
    [result] = engine.analyze_all([sessionlens.Transcript(turns=turns)])
    assert [(t.speaker, t.text, t.status) for t in result.turns] == [
        (t["speaker"], t["text"], "done") for t in turns
    ]
    assert sessionlens.SessionResult.model_validate_json(result.model_dump_json()) == result
