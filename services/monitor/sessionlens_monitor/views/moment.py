"""One turn: its safety flags, comments and corrections."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from sessionlens_common.codes import APPLIES_TO, RISK, SCALES, SPEAKERS
from sessionlens_common.results import TurnResult
from sessionlens_common.wording import place, signed
from sessionlens_monitor import gateway, page
from sessionlens_monitor.views import flags

KINDS = {"comment": "Comment", "bookmark": "Bookmark for supervision", "help": "Ask for help"}


def show(sid: str, turn: TurnResult, notes: Sequence[dict[str, Any]]) -> None:
    path = f"/sessions/{sid}/turns/{turn.index}"
    st.subheader(f"{turn.speaker.capitalize()}, {place(turn)}")
    if turn.alliance:
        scores = ", ".join(f"{scale} {signed(getattr(turn.alliance, scale))}" for scale in SCALES)
        page.show("quiet", f"Alliance in this turn: {scores}. This page's address leads here.")
    own = [flag for flag in gateway.get(f"/sessions/{sid}/flags") if flag["index"] == turn.index]
    for number, flag in enumerate(own):
        if flag["closed_at"]:
            closed = f"Flag closed by {flag['closed_by']}, {page.time_of(flag['closed_at'])}"
            page.notice(f"{closed}: {flag['note']}", "good")
        else:
            page.notice(f"{flags.reason(flag['raised_by'])}. A supervisor must close it.", "danger")
            with st.container(horizontal=True):
                flags.actions(flag, str(number))
    comment, tags, words = st.tabs(["Comment", "Correct the tags", "Correct the words"])
    with comment:
        write_note(sid, turn.index)
        for note in notes:
            if note["account"] == page.me()["name"]:
                with st.container(horizontal=True, vertical_alignment="center"):
                    page.show("remark", note)
                    if st.button("Delete", key=note["id"], type="tertiary"):
                        page.attempt("Deleted.", "DELETE", f"/sessions/{sid}/notes/{note['id']}")
    with tags, st.form(f"tags:{path}:{turn.speaker}:{turn.codes}", border=False):
        options = [code for code in APPLIES_TO[turn.speaker] if code != RISK]
        now = [code for code in turn.codes if code in options]
        chosen = st.pills(
            "Tags",
            options,
            selection_mode="multi",
            default=now,
            format_func=page.tag_name,
            wrap=True,
        )
        if st.form_submit_button("Save the tags"):
            # A flag can be a false alarm, so the model's is not made the person's by this.
            risk = [RISK] if RISK in (turn.person_codes or ()) else []
            page.attempt("The tags are saved.", "PUT", f"{path}/codes", {"codes": [*chosen, *risk]})
    with words, st.form(f"words:{path}:{hash((turn.speaker, turn.text))}", border=False):
        speaker = st.radio(
            "Speaker", SPEAKERS, SPEAKERS.index(turn.speaker), str.capitalize, horizontal=True
        )
        text = st.text_area("Words", turn.text, height=150)
        if st.form_submit_button("Save the correction"):
            page.attempt("Corrected.", "PATCH", path, {"speaker": speaker, "text": text})
    if all(flag["closed_at"] for flag in own) and st.button(
        "Raise a safety flag", icon=":material/flag:"
    ):
        page.attempt("The flag is raised.", "POST", f"{path}/flag")


def write_note(sid: str, index: int | None) -> None:
    """With no index, on whichever turn is the latest when it is saved."""
    saved = st.session_state.setdefault("notes saved", 0)  # a new key empties the form
    with st.form(f"note:{sid}:{index}:{saved}", border=False):
        text = st.text_area("Your note", height=80, max_chars=10_000)
        kind = st.radio(
            "Kind",
            list(KINDS),
            format_func=KINDS.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
        )
        shared = st.checkbox(
            "Share with the therapist and supervisors",
            help="A request for help is always shared. A private note is still part of the "
            "client's record, and is in the export of it.",
        )
        if st.form_submit_button("Save the note"):
            if index is None:
                index = max(0, gateway.get(f"/sessions/{sid}")["turns"] - 1)
            note = {"kind": kind, "text": text, "shared": shared}
            page.attempt(
                "The note is saved.",
                "POST",
                f"/sessions/{sid}/turns/{index}/notes",
                note,
                "notes saved",
            )
