"""Paths, pipes, corpora, other languages and the limits."""

import json
import os
import random
import threading
import tracemalloc
from pathlib import Path

import pytest

from sessionlens_common.errors import UserError
from sessionlens_common.readers import MAX_BYTES, read_bytes, read_corpus, read_file
from tests.readers.support import PLAIN, SAID, SAMPLES, docx, read, refusal, said, zipped

RECORD = json.dumps({"turns": [{"speaker": who, "text": text} for who, text in SAID]})


def test_a_missing_file_and_a_folder_each_get_one_line(tmp_path):
    assert [str(error) for error in read_file(tmp_path / "gone.txt")] == [
        "gone.txt: no such file; check the path"
    ]
    (error,) = read_file(tmp_path)
    assert "folder" in str(error)


@pytest.mark.parametrize(
    ("text", "sessions"), [(PLAIN, 1), (f"{RECORD}\n" * 100, 100)], ids=["text", "corpus"]
)
def test_a_pipe_is_read(tmp_path, text, sessions):
    pipe = tmp_path / "stdin"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=(text, "utf-8"), daemon=True).start()
    assert [said(session) for session in read_file(pipe)] == [SAID] * sessions


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bad_line_of_a_corpus_is_named_and_the_rest_are_read(tmp_path, encoding):
    bad = ['{"turns": [{"speaker": "nurse", "text": "secret"}]}', '{"turns": "secret', "[]"]
    path = tmp_path / "c.jsonl"
    path.write_text("\n".join([RECORD, "", *bad, RECORD]), encoding)
    first, *errors, last = read_file(path)
    assert (first.id, last.id) == ("c-1", "c-6")
    assert [str(error)[:16] for error in errors] == [f"c.jsonl: line {n}:" for n in (3, 4, 5)]
    assert not any("secret" in str(error) for error in errors)
    with pytest.raises(UserError, match=r"c\.jsonl: line 3"):
        list(read_corpus(path))


@pytest.mark.parametrize("text", ["Mm-hm.", "thx u 2", "Sertraline, mirtazapine, quetiapine", "🙂"])
def test_a_corpus_record_may_be_one_short_turn(text):
    record = {"turns": [{"speaker": "Client", "text": text}], "site": "north"}
    session = read(json.dumps(record, indent=2), "one.json")
    assert (session.id, said(session), session.site) == ("one", [("client", text)], "north")


def test_keyboard_noise_in_a_corpus_is_noted_not_refused():
    record = {"turns": [{"speaker": "client", "text": "asdf qwer zxcv hjkl " * 3}]}
    assert "not everyday English" in read(json.dumps(record), "c.jsonl").notes[0]


def test_a_corpus_is_read_in_flat_memory(tmp_path):
    path = tmp_path / "c.jsonl"
    path.write_text(f"{RECORD}\n" * 1000)
    sessions = read_file(path)
    next(sessions)
    tracemalloc.start()
    count = sum(1 for _ in sessions)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 999
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("¿Cómo se ha sentido esta semana?", "No duermo bien, y me preocupa mucho el trabajo."),
        ("Wie geht es Ihnen heute?", "Ich kann nicht schlafen, also war die Woche schwer."),
        ("Comment allez-vous ?", "Je ne dors pas, on me demande trop de choses au travail."),
        ("Hoe was je week?", "Het is niet goed, ik had het te druk en ik ben moe."),
        ("Как вы себя чувствуете?", "Я плохо сплю."),
        ("你这周感觉怎么样", "我睡不着，总是想着工作。"),
    ],
)
def test_another_language_is_refused(question, answer):
    assert "not in English" in refusal(f"Speaker 1: {question}\nSpeaker 2: {answer}\n" * 2)
    turns = [{"speaker": "therapist", "text": question}, {"speaker": "client", "text": answer}]
    assert "not in English" in refusal(json.dumps({"turns": turns}), "c.jsonl")


def test_one_turn_in_another_language_is_noted():
    spanish = "No duermo bien desde hace semanas, y me preocupa mucho el trabajo y la familia."
    session = read(PLAIN.replace("Mm-hmm.", spanish))
    assert any("Turn 6 may not be in English" in note for note in session.notes)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.txt", lambda: b" \r\n", "empty"),
        ("a.txt", lambda: random.Random(1).randbytes(5000), "binary"),
        ("a.doc", lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "old or password-protected"),
        ("a.zip", lambda: zipped({"a.txt": PLAIN}), "not a Word or Excel file"),
        ("a.docx", lambda: (SAMPLES / "teams-old-layout.docx").read_bytes()[:9000], "damaged"),
        ("a.txt", lambda: PLAIN.encode() * 20_000, "too large"),
        ("a.txt", lambda: b"T: Hi.\n" + b"\n" * 600_000, "too large"),
        ("a.txt", lambda: b"T: Yes.\nC: No.\n" * 10_001, "20,000 turns"),
        ("a.txt", lambda: b"T: Yes.\nC: " + b"no " * 40_000, "100,000 characters"),
        ("a.docx", lambda: zipped({"word/document.xml": bytes(MAX_BYTES + 1)}), "unpacked"),
        ("a.xlsx", lambda: zipped({"xl/workbook.xml": bytes(MAX_BYTES + 1)}), "unpacked"),
        ("a.docx", lambda: docx(["<w:p>" * 1000]), "too large"),
        ("a.json", lambda: b"[" * 100_000, "nested too deeply"),
        ("a.jsonl", lambda: b'{"turns":' * 100_000, "nested too deeply"),
        ("a.json", lambda: b'{"name": "package"}', "no list of turns"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(name, make, cause):
    assert cause in refusal(make(), name)


def test_an_endless_file_is_refused():
    (error,) = read_file(Path("/dev/zero"))
    assert isinstance(error, UserError)


def test_a_word_file_cannot_define_entities():
    xml = '<!DOCTYPE d [<!ENTITY a "T: Hello.">]><d><p><t>&a;</t></p><p><t>C: Hello.</t></p></d>'
    (error,) = read_bytes("a.docx", zipped({"word/document.xml": xml}))
    assert "damaged" in str(error)
