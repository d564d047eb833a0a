"""Other mixes of label forms, names, headings and footers than the samples have."""

import random
import textwrap
from datetime import datetime

import pytest

from tests.readers.support import (
    EXPECTED,
    PLAIN,
    SAID,
    SAMPLES,
    clock,
    docx,
    paragraph,
    read,
    refusal,
    said,
)

LAYOUTS = [
    "{who}: {text}\n",
    "{who}: {text}\n\n",
    "{who}:{text}\n",
    "{who} : {text}\n",
    "{who}:\t{wrapped}\n",
    "{who}: {wrapped}\n\n",
    "{who}:\n{text}\n\n",
    "{who}\n{text}\n\n",
    "{who}\t{text}\n",
    "{who} - {text}\n",
    "{who} – {wrapped}\n\n",
    "[{who}] {text}\n",
    "[{who}]: {text}\n",
    "**{who}:** {text}\n\n",
    "**{who}**: {text}\n\n",
    ">> {who}: {text}\n",
    "{n}. {who}: {text}\n",
    "{n}\t{who}\t{text}\n",
    "{who}  {ms}  \n{text}\n\n",
    "{who} {ms}\n{wrapped}\n",
    "{who}   {ms}{text}\n",
    "{who} | {hms}\n{text}\n\n",
    "{who} ({ms}):\n{text}\n\n",
    "{who} ({hms}): {text}\n",
    "{who} [{hms}]: {wrapped}\n\n",
    "{who} [{hms}] {text}\n",
    "{who}: ({ms})\n{text}\n\n",
    "{who}:    {hms}    {text}\n",
    "{who}: [{hms}] {text}\n",
    "[{hms}] {who}: {text}\n",
    "[{ms}] {who}: {wrapped}\n\n",
    "[{hms}] [{who}] {text}\n",
    "({ms}) {who}:\n{text}\n\n",
    "{hms} {who}: {wrapped}\n",
    "{hms} {who}\n{text}\n",
    "{ms} - {who}\n  {text}\n\n",
    "{hms}\t{who}\t{text}\n",
    "{hms}\n{who}: {text}\n\n",
    "{ms}\n{who}\n{text}\n\n",
    "{who}\n{ms}\n{text}\n\n",
    "[{who}] {hms}\n{text}\n\n",
    "[{hms}.000 --> {hms}.900] {who}: {text}\n",
    "{hms} - {hms}\n{who}\n{text}\n\n",
    "[04/03/2025, {evening}] {who}: {text}\n",
    "{hms}.000 --> {hms}.900\n{who}\n{text}\n\n",
    "{n}\n{hms},000 --> {hms},900\n[{who}]: {wrapped}\n\n",
    "{n}\n{hms},000 --> {hms},900\n- <i>{who}: {text}</i>\n",
    "{n}\n\n{hms},000 --> {hms},900\n\n{who}: {text}\n\n\n",
    "{ms}.000 --> {ms}.900 align:start position:0%\n<v.loud {who}>{wrapped}\n\n",
    '{n} "{who}" (1234567)\n{hms}.000 --> {hms}.900\n{text}\n\n',
    "{who} {ms} {text}\n",
]
NAMES = [
    ("Therapist", "Client"),
    ("COUNSELLOR", "PATIENT"),
    ("therapist", "client"),
    ("T", "C"),
    ("C", "P"),
    ("A", "B"),
    ("Speaker 2", "Speaker 1"),
    ("SPEAKER_00", "SPEAKER_01"),
    ("S1", "S2"),
    ("Dana Okafor", "Renée Müller"),
    ("Okafor, Dana", "Müller, Renée (Guest)"),
    ("Dr. Dana O'Neil-Smith, Ph.D.", "Renée’s iPhone"),
    ("Dana Okafor (she/her)", "renee"),
    ("Dana Okafor, she/her", "Renée they/them"),
    ("Will", "Grace"),
    ("Emily", "Kelly"),
    ("Mark Green", "May Day"),
    ("Maria de la Cruz", "J. R."),
    ("Consulting Room 2", "+44 7700 900123"),
    ("dana.okafor@example.org", "iPhone (2)"),
    ("Interviewer", "Participant"),
    ("Dana (Therapist)", "王芳"),
]
HEADINGS = [
    "",
    "Weekly session\nTue, Mar 04, 2025 10:00AM • 2:08\n\nSUMMARY KEYWORDS\nsleep, work, sister\n\n"
    "SPEAKERS\nDana Okafor, Renée Müller\n\n",
    "Therapist: Dana Okafor\nClient: Renée Müller\n\n",
    "Client: R.M.\nTherapist: Dana Okafor, LCSW\nDate: 4 March 2025\nTime: 10:00\nSession: 7\n\n",
    "SESSION 7\n=========\nClient: 34-year-old woman, referred for insomnia\nSetting: Clinic\n\n",
    "Northgate Clinic\nCONFIDENTIAL\nRecorded on: 2025-03-04\n\n-----\n\n",
    "Verbatim\nClient: A 34-year-old woman.\nTherapist: DO\n\n",
    "Mar 4, 2025\nWeekly session - Transcript\n",
    "Participants:\nDana Okafor\nRenée Müller\n\nTranscript:\n\n",
]
FOOTERS = [
    "",
    "\nTranscribed by https://otter.ai\n",
    "\nTranscription ended after 00:02:08\n\nThis editable transcript was computer generated and "
    "might contain errors. People can also change the text after it was created.\n",
    "\n[End of recording]\n",
    "\nvisit (Completed 03/04/25)\nTranscript by Rev.com\n",
    "\nEND OF TRANSCRIPT\nI felt anxious during this session.\n",
    "\nReflection: I moved to advice too soon.\nSupervisor comments: Agreed.\n",
    "\n© 2025 Northgate Clinic. All rights reserved.\nPage 1 of 1\n",
]


def written(layout, names):
    text = ""
    for n, turn in enumerate(EXPECTED, 1):
        start = int(turn["start"])
        text += layout.format(
            n=n,
            who=names[turn["speaker"] == "client"],
            text=turn["text"],
            wrapped=textwrap.fill(turn["text"], 42, break_on_hyphens=False),
            ms=f"{start // 60:02}:{start % 60:02}",
            hms=clock(start)[:8],
            evening=clock((start + 86_340) % 86_400)[:8],
        )
    return text


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_read_with_any_names_heading_and_footer(layout):
    pick = random.Random(layout).choice
    timed = "ms}" in layout or "evening" in layout
    starts = [int(turn["start"]) if timed else None for turn in EXPECTED]
    for names in NAMES:
        text = pick(HEADINGS) + written(layout, names) + pick(FOOTERS)
        session = read(text)
        assert said(session) == SAID, text
        assert [turn.start for turn in session.turns] == starts, text


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_read_from_word(layout):
    text = written(layout, ("Dana Okafor", "Renée Müller"))
    assert said(read(docx(map(paragraph, text.split("\n\n"))), "visit.docx")) == SAID


@pytest.mark.parametrize(
    "speech",
    [
        "Honestly: I want to die.",
        "Mum: that is all she signed.",
        "Plan B: I leave.",
        "Note: it was raining.",
        "Insomnia: that is what they call it.",
        "My mother said: get out.",
        "Monday: nothing at all.",
        "Step 1: breathe.",
        "10:30 is when it starts.",
        "Around 10:30",
        "(I wanted to die)",
        "[my sister] was crying (she is always crying).",
        "The session ended and I cried.",
        "My boss left the meeting",
        "Transcripts make me nervous.",
        "2024",
        "=1+1 & <3 &notes",
    ],
)
@pytest.mark.parametrize("layout", [LAYOUTS[n] for n in (0, 1, 7, 18, 22, 30, 45)])
@pytest.mark.parametrize("turn", [5, 13])
def test_speech_that_resembles_structure_is_kept(speech, layout, turn):
    text = written(layout, ("Dana Okafor", "Renée Müller"))
    last_word = SAID[turn][1].split()[-1] + "\n"
    session = read(text.replace(last_word, f"{last_word}{speech}\n"))
    assert said(session) == [
        *SAID[:turn],
        ("client", f"{SAID[turn][1]} {speech}"),
        *SAID[turn + 1 :],
    ]


@pytest.mark.parametrize(
    "opening", ["Hello", "Hi Renée", "Renée.", "OK", "GOOD MORNING", "so how have things been"]
)
def test_a_short_first_turn_is_not_taken_for_a_heading(opening):
    text = f"Date: 4 March 2025\n\nTherapist: {opening}\nClient: Fine\n{PLAIN}"
    assert said(read(text)) == [("therapist", opening), ("client", "Fine"), *SAID]


@pytest.mark.parametrize(
    "label",
    ["CLIENT:", "C:", "Cleint:", "Client;", "Client (crying):", "Patient:", "Client  0:44\n"],
)
def test_a_label_typed_another_way_is_the_same_person(label):
    assert said(read(PLAIN.replace("Client: I cancel", f"{label} I cancel"))) == SAID


@pytest.mark.parametrize("layout", ["{who}: {text}\n", "[{who}] {hms}\n{text}\n\n"])
@pytest.mark.parametrize(
    "name", ["You", "Ok", 'Dana "Dee" Okafor', "Dana | Psychologist at the Centre for Sleep [NHS]"]
)
def test_any_display_name_is_a_label_if_it_keeps_coming(layout, name):
    assert said(read(written(layout, (name, "Renée")))) == SAID


@pytest.mark.parametrize("label", ["{initial}{n} ", "{initial}-{n}) ", "({role}) ", "{role} {n}: "])
def test_typed_labels_need_no_colon_and_may_count_turns(label):
    lines = (
        label.format(role=who.title(), initial=who[0].upper(), n=index // 2 + 1) + text
        for index, (who, text) in enumerate(SAID)
    )
    assert said(read("\n".join(lines))) == SAID


def test_a_word_after_a_time_is_not_part_of_it():
    text = written("{who} {ms} {text}\n", ("T", "C")).replace("Mm-hmm.", "Am I right?")
    assert read(text).turns[6].text == "Am I right?"


def test_someone_who_rejoins_from_a_phone_is_one_person():
    before, _, after = written(LAYOUTS[0], ("Dana", "Renée Müller")).partition("Mm-hmm")
    session = read(before + "Mm-hmm" + after.replace("Renée Müller:", "Renée’s iPhone:"))
    assert said(session) == SAID
    assert "Read Renée Müller as Renée’s iPhone." in session.notes


@pytest.mark.parametrize("layout", [LAYOUTS[n] for n in (0, 5, 7, 18, 22, 45)])
@pytest.mark.parametrize("visitor", ["Receptionist", "Priya Nair", "Speaker 3"])
@pytest.mark.parametrize("before", [0, 6, 14])
def test_a_visitor_is_named_in_a_note_wherever_they_speak(layout, visitor, before):
    fields = {"n": 1, "ms": "00:00", "hms": "00:00:00"}
    turns = [(speaker.title(), text) for speaker, text in SAID]
    turns.insert(before, (visitor, "Sorry, your taxi is here."))
    session = read("".join(layout.format(who=w, text=t, wrapped=t, **fields) for w, t in turns))
    assert said(session) == SAID
    assert any(visitor in note for note in session.notes)


@pytest.mark.parametrize("labels", [("T", "C1", "C2"), ("Dana", "Will", "Mark"), ("T", "C", "Mum")])
def test_a_third_participant_is_refused(labels):
    text = "".join(f"{labels[n % 3]}: {text}\n" for n, (_, text) in enumerate(SAID))
    assert "three people" in refusal(text)


def test_a_doubtful_label_is_kept_as_speech_and_noted():
    session = read(PLAIN.replace("Mm-hmm.\n", "Mm-hmm. Client: Sorry.\n"))
    assert session.turns[6].text == "Mm-hmm. Client: Sorry."
    assert any("line 7" in note for note in session.notes)


def test_captions_keep_speech_before_the_first_name_and_drop_comments():
    text = (SAMPLES / "zoom-cloud.vtt").read_text("utf-8").replace("Dana Okafor: Good", "Good")
    session = read(text.replace("\n\n5\n", "\n\nNOTE checked by ear\nand again\n\n5\n"))
    assert " ".join(turn.text for turn in session.turns) == " ".join(text for _, text in SAID)
    assert any("no speaker" in note for note in session.notes)


@pytest.mark.parametrize(
    ("heading", "date"),
    [
        ("Date: 25/03/2025", datetime(2025, 3, 25)),
        ("Date: 04/03/2025", None),
        ("Date of birth: 2 May 1990\nDate: 4th March 2025", datetime(2025, 3, 4)),
        ("Sessions of 4 March 2025 and 11 March 2025", None),
    ],
)
def test_a_date_is_taken_only_when_there_is_no_doubt(heading, date):
    assert read(f"{heading}\n\n{PLAIN}").date == date


def test_word_reads_tracked_changes_as_accepted():
    edited = (
        "<w:sdt><w:sdtContent><w:p><w:r><w:t>Therapist: I am </w:t></w:r>"
        "<w:del><w:r><w:delText>happy</w:delText><w:br/></w:r></w:del>"
        "<w:ins><w:r><w:t>worried.</w:t></w:r></w:ins></w:p></w:sdtContent></w:sdt>"
    )
    session = read(docx([*map(paragraph, PLAIN.splitlines()), edited]), "visit.docx")
    assert said(session) == [*SAID, ("therapist", "I am worried.")]
