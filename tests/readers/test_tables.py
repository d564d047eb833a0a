"""Spreadsheets and recognisers' JSON, beyond the samples."""

import csv
import io
import json

import pytest

from sessionlens_common.errors import UserError
from sessionlens_common.readers import read_bytes
from sessionlens_common.readers.tables import read_table
from tests.readers.support import EXPECTED, PLAIN, SAID, clock, read, refusal, said, xlsx

TURNS = [(turn["speaker"], turn["text"], turn["start"]) for turn in EXPECTED]
STARTS = [start for _, _, start in TURNS]


def table(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize(
    ("title", "written"),
    [
        ("Start", lambda at: str(at).replace(".", ",")),
        ("start", lambda at: round(at * 1000)),
        ("Start time (ms)", lambda at: round(at * 1000)),
        ("Time", lambda at: at / 86_400),
        ("Timestamp", lambda at: f"[{clock(at)}]"),
        ("Time", lambda at: f"{clock(at)} - {clock(at + 1)}"),
        ("Time", lambda at: f"2025-03-04T{clock(at + 50_400)}Z"),
        ("TIME", lambda at: f"{at // 60:.0f}m {at % 60:.2f}s"),
    ],
)
def test_times_are_read_however_they_are_written(title, written):
    rows = [(title, "SPEAKER", " Utterance "), *((written(at), w, t) for w, t, at in TURNS)]
    assert [turn.start for turn in read(table(rows, ";"), "a.csv").turns] == STARTS


@pytest.mark.parametrize(
    "text",
    [
        table(TURNS),
        table([("Wer", "Gesagt", "Zeit"), *TURNS], "\t"),
        "sep=;\n" + table([("speaker", "text"), *SAID], ";"),
        "speaker,text\n" + "".join(f"{who},{text}\n" for who, text in SAID),
        table([("Therapist", "Client"), *zip(*[(text for _, text in SAID)] * 2, strict=True)]),
        table([("Therapist: Dana", "Client: R.M."), (), ("Role", "Text"), *SAID]),
        table([line] for line in PLAIN.splitlines()),
        PLAIN,
    ],
    ids=["no header", "other header", "hint", "unquoted", "sides", "titles", "one column", "text"],
)
def test_other_shapes_of_table(text):
    assert said(read(text, "a.csv")) == SAID


def test_each_sheet_and_each_session_id_is_a_session():
    header = ("Speaker", "Text")
    book = xlsx(Notes=[["To do"]], May=[header, *SAID], June=[header, *SAID[:4]])
    assert [(s.id, len(s.turns)) for s in read_bytes("a.xlsx", book)] == [
        ("a-May", 14),
        ("a-June", 4),
    ]
    rows = [("session_id", *header), *((n, *turn) for n in (7, 8) for turn in SAID)]
    assert [s.id for s in read_bytes("a.csv", table(rows).encode())] == ["a-7", "a-8"]


def test_an_unclosed_quote_is_refused_rather_than_swallowing_rows():
    text = 'speaker,text\ntherapist,Hello.\nclient,"I am not sure\ntherapist,Go on.\n'
    assert "line 3" in refusal(text, "a.csv")


def test_a_table_without_speech_says_so():
    rows = [("Speaker", "Start"), *((who, at) for who, _, at in TURNS)]
    assert "no column of speech" in refusal(xlsx(Sheet=rows), "a.xlsx")


def test_read_table_gives_cells_or_names_the_file():
    assert read_table("a.csv", b"text;codes\r\nHi, you;PC\r\n") == [
        ["text", "codes"],
        ["Hi, you", "PC"],
    ]
    assert read_table("a.xlsx", xlsx(Sheet=[("text", 3)])) == [["text", "3"]]
    with pytest.raises(UserError, match=r"^a\.xlsx: .*damaged"):
        read_table("a.xlsx", xlsx(Sheet=[("text", 3)])[:900])


def label(who):
    return int(who == "therapist")


@pytest.mark.parametrize(
    "document",
    [
        [{"speaker": label(w), "text": t, "start": at} for w, t, at in TURNS],
        {"turns": [{"speaker": "AB"[label(w)], "text": t, "start": at} for w, t, at in TURNS]},
        {
            "words": [{"speaker": "A", "text": "Good"}],
            "utterances": [
                {"speaker": "AB"[label(w)], "text": t, "start": round(at * 1000)}
                for w, t, at in TURNS
            ],
        },
        {
            "monologues": [
                {"speaker": label(w), "elements": [{"value": t, "ts": at}]} for w, t, at in TURNS
            ]
        },
        {
            "segments": [
                {"text": t, "start": at, "words": [{"speaker": f"SPEAKER_0{label(w)}"}]}
                for w, t, at in TURNS
            ]
        },
        {
            "results": {
                "items": [
                    {
                        "start_time": str(at),
                        "speaker_label": f"spk_{label(w)}",
                        "alternatives": [{"content": t}],
                    }
                    for w, t, at in TURNS
                ]
            }
        },
    ],
    ids=["list", "named turns", "milliseconds", "rev", "speakers on words", "newer amazon"],
)
def test_other_shapes_of_json(document):
    session = read(json.dumps(document), "a.json")
    assert [(turn.speaker, turn.text, turn.start) for turn in session.turns] == TURNS


def test_json_without_diarization_has_no_speaker_labels():
    document = {"segments": [{"start": at, "text": text} for _, text, at in TURNS]}
    assert "no speaker labels" in refusal(json.dumps(document), "a.json")


def test_times_are_never_taken_for_missing_speech():
    rows = [["Time", "Speaker"], *([clock(start), who] for who, _, start in TURNS)]
    assert "no column of speech" in refusal(xlsx(Sheet=rows), "a.xlsx")
