import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.deidentify import DEV, FORMS, MODEL, bare, score
from sessionlens_common.errors import UserError
from sessionlens_gateway.deidentify import Redactor, fetch, patterns
from sessionlens_gateway.deidentify.entities import home


@pytest.fixture(scope="module")
def redactor():
    fetch(MODEL)
    return Redactor(MODEL)


@pytest.fixture
def no_hub(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)


@pytest.mark.parametrize("form", [str, bare])
@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("I told Nkechi Obi about it.", "I told [NAME] about it."),
        ("It was O'Brien's idea.", "It was [NAME]'s idea."),
        ("We moved to Leeds.", "We moved to [PLACE]."),
        ("She works at Barclays now.", "She works at [ORGANISATION] now."),
        ("He died on 3 March 2019.", "He died on [DATE]."),
        ("It was the twenty-third of May.", "It was the [DATE]."),
        ("I was born on 1984-02-29.", "I was born on [DATE]."),
        ("My father is ninety-two.", "My father is [AGE]."),
        ("Ring (202) 555-0143 tonight.", "Ring [PHONE] tonight."),
        ("Ring oh seven seven double oh nine double oh one two three.", "Ring [PHONE]."),
        ("Write to zed.q@post.example today.", "Write to [EMAIL] today."),
        ("Write to zed at mailbox dot com today.", "Write to [EMAIL] today."),
        ("Look at https://blog.example/me?x=1.", "Look at [URL]."),
        ("I live at 12 Mill Lane.", "I live at [ADDRESS]."),
        ("Send it to SW1A 2AA.", "Send it to [POSTCODE]."),
        ("My social is 078-05-1120.", "My social is [ID]."),
    ],
)
def test_each_kind_gets_its_placeholder(redactor, said, expected, form):
    assert redactor.redact([form(said)])[0].lower() == form(expected).lower()


@pytest.mark.parametrize(
    "said",
    [
        "Mum is 89, and I take 50 mg of sertraline on Mondays.",
        "I may go, and I hope it will help. I'm ninety percent sure.",
        "It's a two hour drive, and my mood was three or four out of ten.",
    ],
)
def test_ordinary_speech_is_untouched(redactor, said):
    assert redactor.redact([said, bare(said)]) == [said, bare(said)]


def test_a_name_found_once_is_hidden_throughout_its_session_only(redactor):
    later = "pass me the salt and pepper"
    assert redactor.redact(["I asked Dr Pepper.", later])[1] == "pass me the salt and [NAME]"
    assert redactor.redact([later]) == [later]


def test_a_name_that_is_a_word_stays_where_it_is_the_word(redactor):
    said = ["i told will and hope about it", "i hope it will pass"]
    assert redactor.redact(said, ["Will", "Hope"]) == ["i told [NAME] and [NAME] about it", said[1]]


def test_what_the_clinic_knows_is_hidden_however_it_is_written(redactor):
    said = ["we saw some tulip bulbs, filed under c 14", "it was just one cafe's menu"]
    assert redactor.redact(said) == said
    assert redactor.redact(said, ["t.tulip", "C-14", "Café", "", "(*"]) == [
        "we saw some [NAME] bulbs, filed under [ID]",
        "it was just one [NAME]'s menu",
    ]


def test_names_are_found_all_along_a_turn_of_many_windows(redactor):
    names = ["nkechi", "bartholomew", "xiomara", "takeshi", "oona", "vikram"]
    filler = "and then i went home and sat down for a while " * 9
    (said,) = redactor.redact(["".join(f"{filler}and i told {name} " for name in names)])
    assert re.sub(r"\[[A-Z]+\]", "_", said) == f"{filler}and i told _ " * len(names)


def test_the_development_sessions_keep_their_recall(redactor):
    scored = score(redactor, DEV, FORMS["lower case"], told=False)
    assert len(scored.missed) <= 0.02 * scored.marked.total()
    assert len(scored.wrongly_hidden) <= 0.03 * scored.ordinary


@settings(max_examples=40)
@given(st.lists(st.text(st.characters(), max_size=20), max_size=3), st.text(max_size=8))
def test_any_text_loses_the_known_name_and_keeps_the_rest_in_order(redactor, noise, other):
    texts = [f"{one} zorvath {one}" for one in noise]
    for text, said in zip(texts, redactor.redact(texts, ["Zorvath", other]), strict=True):
        assert "zorvath" not in said
        kept = map(re.escape, re.split(r"\[[A-Z]+\]", said))
        assert re.fullmatch(".+".join(kept), text, re.DOTALL)


def test_broken_characters_and_empty_turns_are_survived(redactor):
    said = redactor.redact(["", "\ud83d\x00 I told Nkechi", " "])
    assert said == ["", "\ud83d\x00 I told [NAME]", " "]


@pytest.mark.parametrize("unit", ["a", "1 ", "one ", "a.", "a@", "x at a dot "])
def test_the_patterns_take_linear_time(unit):
    def seconds(length):
        began = time.thread_time()
        list(patterns.find(unit * (length // len(unit))))
        return time.thread_time() - began

    assert seconds(20_000) < 30 * seconds(2_000)


def test_threads_sharing_a_redactor_get_what_they_would_alone(redactor):
    sessions = [[f"I told {name} about Leeds. " * 3] for name in ("Ana", "it", "Bo Li", "him")]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(redactor.redact, sessions)) == list(map(redactor.redact, sessions))


def test_a_missing_or_damaged_model_is_refused_with_the_fix(redactor, tmp_path):
    with pytest.raises(UserError, match=r"not in .*sessionlens fetch-models"):
        Redactor(tmp_path)
    home(tmp_path).mkdir()
    for file in home(MODEL).iterdir():
        (home(tmp_path) / file.name).write_text("damaged")
    with pytest.raises(UserError, match=r"damaged.*sessionlens fetch-models"):
        Redactor(tmp_path)


def test_only_a_missing_model_needs_the_hub_and_a_failure_leaves_nothing(
    redactor, no_hub, tmp_path
):
    fetch(MODEL)
    with pytest.raises(UserError, match="check the connection"):
        fetch(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_folder_that_cannot_be_made_is_explained(no_hub, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="writable folder"):
        fetch(tmp_path / "file" / "names")


def test_importing_is_cheap_and_nothing_needs_torch():
    script = """
import sys, sessionlens_gateway.deidentify
assert "onnxruntime" not in sys.modules
from sessionlens_gateway.deidentify import download, graph, names, patterns
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
