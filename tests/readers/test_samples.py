"""One conversation in every tool's export, and the near misses."""

import math
from datetime import datetime

import pytest

from sessionlens_common.readers import SUFFIXES, read_file
from tests.readers.support import EXPECTED, SAID, SAMPLES, read, refusal, said

FILES = sorted(path.name for path in SAMPLES.glob("*.*"))
TEXT_FILES = [name for name in FILES if not name.endswith(("docx", "xlsx"))]
UNTIMED = ("google-meet", "research", "trainee")
WHOLE_SECONDS = ("zoom-saved", "teams-new", "otter", "rev", "table-semicolons", "table-title")


def sample(name):
    return read((SAMPLES / name).read_bytes(), name)


def expected_starts(name):
    starts = [turn["start"] for turn in EXPECTED]
    if name.startswith(UNTIMED):
        return [None] * len(starts)
    if name.startswith(WHOLE_SECONDS):
        return [math.floor(start) + (3540 if "past-the-hour" in name else 0) for start in starts]
    return starts


@pytest.mark.parametrize("name", FILES)
def test_each_export_gives_the_same_conversation(name):
    path = SAMPLES / name
    (session,) = read_file(path)
    assert said(session) == SAID
    assert [turn.start for turn in session.turns] == expected_starts(name)
    assert session.id == path.stem
    assert path.suffix in SUFFIXES
    assert read(path.read_bytes(), "no-suffix").turns == session.turns


@pytest.mark.parametrize("name", TEXT_FILES)
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [
        ("utf-8-sig", "\r\n"),
        ("cp1252", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-16-be", "\n"),
        ("mac-roman", "\r"),
        ("utf-8", "  \r\n"),
    ],
)
def test_saving_a_file_again_changes_nothing(name, encoding, newline):
    original = "utf-16" if "utf16" in name else "cp1252" if "1252" in name else "utf-8-sig"
    text = (SAMPLES / name).read_text(original).replace("\n", newline)
    assert read(text.encode(encoding, "ignore"), name).turns == sample(name).turns


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no-speakers.vtt", "no speaker labels"),
        ("one-speaker-only.vtt", "only one speaker"),
        ("empty.txt", "is empty"),
        ("truncated.json", "cut short or damaged"),
        ("scanned.pdf", "PDF or scan"),
        ("couple-three-speakers.vtt", "three people take an active part"),
    ],
)
def test_a_near_miss_names_its_cause_and_quotes_no_speech(name, cause):
    message = refusal((SAMPLES / "refuse" / name).read_bytes(), name)
    assert message.startswith(f"{name}: ")
    assert cause in message
    assert "morning" not in message


def test_a_visitor_is_left_out_with_a_note():
    notes = sample("zoom-cloud-third-speaker-colon-in-name.vtt").notes
    assert any("Left out 1 turn" in note and "Front Desk" in note for note in notes)


@pytest.mark.parametrize(
    "name", ["google-meet.txt", "teams-new-layout.docx", "trainee-verbatim.txt"]
)
def test_the_heading_gives_the_date(name):
    assert sample(name).date == datetime(2025, 3, 4)
