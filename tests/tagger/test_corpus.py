"""Labelled corpora: JSON Lines, and a clinic's own spreadsheet."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessionlens_common.codes import INTERVENTIONS
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Transcript
from sessionlens_trainer.corpus import each_once, group, labelled_for, labels, load, split
from tests.tagger.support import DATA, write_corpus

HEADER = "client,session,speaker,text,codes\n"


def read(tmp_path, content, encoding="utf-8"):
    (tmp_path / "labels.csv").write_bytes(content.encode(encoding))
    return load([tmp_path / "labels.csv"])


@pytest.mark.parametrize(
    ("cell", "codes"),
    [
        ("PC", ["PC"]),
        ("pc; cf", ["PC", "CF"]),
        ('"4, 21, 10"', ["PC", "CB"]),
        ("28.0", ["DBT"]),
        ("No Code", []),
        ("", []),
    ],
)
def test_codes_may_be_classes_or_item_numbers(tmp_path, cell, codes):
    [record] = read(tmp_path, f"{HEADER}a,1,Therapist,Go on.,{cell}\n")
    assert record.turns[0].codes == codes


def test_a_sheet_as_excel_saves_it(tmp_path):
    sheet = (
        "Coding, spring;;;;\r\n\r\nClient ID;Session;Role;Text;Labels\r\n"
        "a;1;T;Café?;PC\r\n;;C;Yes, please.;\r\n;;;;\r\nb;1;T;Hello.;NC\r\n"
    )
    first, second = read(tmp_path, sheet, "utf-16")
    assert [turn.text for turn in first.turns] == ["Café?", "Yes, please."]
    assert (first.client, second.client) == ("a", "b")


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("a,1,therapist,Secret.,31", "row 2: the codes must be"),
        ("a,1,therapist,Secret.,4.21", "row 2: the codes must be"),
        ("a,1,therapist,Well,secret.", "row 2: the codes must be"),
        ("a,1,therapist,Well, secret.,PC", "row 2: more cells than headings"),
        ("a,1,Secret,Hello.,PC", "row 2: the speaker must be"),
        ("a,1,client,Secret.,PC", "PC does not apply to a client"),
        (",1,therapist,Secret.,PC", "the client is missing"),
        ("a,1,therapist,,PC", "no text"),
        ("", "no rows"),
    ],
)
def test_a_bad_row_is_named_and_never_quoted(tmp_path, row, problem):
    with pytest.raises(UserError, match=problem) as raised:
        read(tmp_path, HEADER + row)
    assert "secret" not in str(raised.value).lower()


def test_a_condition_and_a_therapist_need_writing_only_once(tmp_path):
    sheet = (
        "client,diagnosis,therapist,session,speaker,text,codes\n"
        "a,Anxiety,kim,1,T,Hello.,\n,,,,C,Hi.,\na,,lee,2,T,Again.,\nb,,,1,T,Hello.,\n"
    )
    found = [(record.condition, record.therapist) for record in read(tmp_path, sheet)]
    assert found == [("Anxiety", "kim"), ("Anxiety", "lee"), (None, None)]


def test_a_session_with_two_raters_is_heard_once():
    both = load([DATA / "examples" / "labels.csv"])
    unrated = [Transcript(turns=[]), Transcript(turns=[])]
    assert (len(both), len(each_once(both)), len(each_once(unrated))) == (2, 1, 2)


def test_missing_columns_files_and_folders_are_named(tmp_path):
    with pytest.raises(UserError, match="holds no corpus file"):
        load([tmp_path])
    with pytest.raises(UserError, match="does not exist"):
        load([tmp_path / "absent.jsonl"])
    with pytest.raises(UserError, match="session, speaker, text, codes"):
        read(tmp_path, "speaker,text\ntherapist,Hello.\n")


def test_codes_that_a_file_never_uses_are_unknown_and_not_absent(tmp_path):
    [record] = read(tmp_path, f"{HEADER}a,1,therapist,Go on.,PC\na,1,client,I want to die.,\n")
    assert labelled_for(record) == set(INTERVENTIONS)
    assert labels(record, record.turns[1]) == {}


def test_a_declared_coverage_is_kept_and_checked(tmp_path):
    turns = [{"speaker": "client", "text": "Fine.", "codes": ["W"]}]
    path = write_corpus(tmp_path / "a.jsonl", [Transcript(turns=turns, labelled_for=["W"])])
    [record] = load([path])
    assert labels(record, record.turns[0]) == {"W": True}
    with pytest.raises(UserError, match="labelled_for"):
        load([write_corpus(path, [Transcript(turns=turns, labelled_for="W")])])


@settings(deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 30), min_size=2).filter(lambda c: len(set(c)) > 1), st.booleans())
def test_a_split_never_divides_a_client_or_leaves_a_side_empty(clients, exact):
    records = [Transcript(id=str(n), client=str(c), turns=[]) for n, c in enumerate(clients)]
    rest, held_out = split(records, 0.15, exact)
    assert rest and held_out and len(rest) + len(held_out) == len(records)
    assert set(map(group, rest)).isdisjoint(map(group, held_out))


def test_no_test_sentence_is_in_the_training_data():
    def sentences(folder):
        texts = (turn.text for record in load([DATA / folder]) for turn in record.turns)
        return {text.lower() for text in texts if len(text.split()) > 9}

    assert not sentences("train") & sentences("test")
