"""Adding a session: the file, who is who, and then its progress."""

import re
from collections.abc import Sequence
from datetime import datetime, time
from itertools import islice
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from sessionlens_common import audio, readers
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Transcript
from sessionlens_monitor import gateway, page
from sessionlens_monitor.views import progress


def show() -> None:
    page.show(
        "heading", "Add a session", "A transcript or a recording of a therapist and one client."
    )
    if sid := page.asked_id():
        _follow(gateway.get(f"/sessions/{sid}"))
        return
    file = st.file_uploader("Transcript or recording")
    if file is None:
        kinds = "Zoom, Teams, Meet, Otter, Word, spreadsheet and typed transcripts"
        hears = gateway.get("/site")["audio"]
        page.show(
            "quiet", kinds + (", or WAV, MP3, M4A, FLAC, Ogg, MP4 and WebM." if hears else ".")
        )
        return
    therapist, swap, date = None, False, None
    if not audio.is_recording(file.name):
        transcript, therapist = _read(file)
        if transcript is None:
            return
        st.header("Who is who?")
        swap = st.toggle("It is the other way round")
        _opening([(t.speaker, t.text) for t in transcript.turns], swap)
        page.show("quiet", " ".join([f"{len(transcript.turns)} turns.", *transcript.notes]))
        date = transcript.date
    if new := _details(audio.is_recording(file.name), date):
        _send(new, file, therapist, swap)


def _read(file: UploadedFile) -> tuple[Transcript | None, str | None]:
    """Here as the gateway will, so that nothing is stored until the roles are confirmed."""
    first, *others = islice(readers.read_bytes(file.name, file.getvalue()), 2)
    therapist = None
    if isinstance(first, UserError) and (names := re.findall(r'--therapist "(.*?)"', str(first))):
        therapist = st.selectbox("Which speaker is the therapist?", names, index=None)
        if therapist is None:
            return None, None
        first = next(readers.read_bytes(file.name, file.getvalue(), therapist))
    if isinstance(first, UserError) or others:
        several = "The file holds several sessions. The command sessionlens replay sends those."
        page.notice(several if others else f"{first}.", "danger")
        return None, None
    first.notes = [
        re.sub(r" \(--therapist.*\)|; if they are wrong.*(?=\.)", "", n) for n in first.notes
    ]
    return first, therapist


def _opening(turns: Sequence[tuple[str, str]], swap: bool = False) -> None:
    rows = [
        ("Client" if (who == "client") != swap else "Therapist", text[:240])
        for who, text in turns[:4]
    ]
    page.show("table", ("Speaker", "First words"), rows)


def _details(is_recording: bool, date: datetime | None) -> dict[str, Any] | None:
    known = {c["reference"]: c for c in gateway.get("/clients", limit=10_000) if c["reference"]}
    team = [member["name"] for member in gateway.get("/team")]
    st.header("Whose session is it?")
    first, second, third = st.columns(3)
    hint = "Choose one, or type a new reference"
    client = first.selectbox("Client", list(known), None, placeholder=hint, accept_new_options=True)
    theirs = known.get(client, {})
    usual = theirs.get("therapist") if theirs.get("therapist") in team else page.me()["name"]
    therapist = second.selectbox("Therapist", team, team.index(usual))
    day = third.date_input("Date", date or "today")
    purposes = {"analysis": "The client has agreed to this analysis"}
    purposes |= (
        {"audio": "They have also agreed to the recording being kept"} if is_recording else {}
    )
    unrecorded = {p: text for p, text in purposes.items() if p not in theirs.get("consent", {})}
    consent = [purpose for purpose, text in unrecorded.items() if st.checkbox(text)]
    if not st.button("Add the session", type="primary"):
        return None
    if not client or ("analysis" in unrecorded and "analysis" not in consent):
        page.notice(
            "Choose the client, and record their agreement to the analysis first.", "warning"
        )
        return None
    noon = datetime.combine(day, time(12), page.local("2000-01-01T00:00Z").tzinfo)
    return {
        "client": client,
        "therapist": therapist,
        "date": noon.isoformat(),
        "consent": consent,
        "shared_client": bool(theirs),
    }


def _send(new: dict[str, Any], file: UploadedFile, therapist: str | None, swap: bool) -> None:
    with st.spinner("Sending"):
        sid = gateway.call("POST", "/sessions", new | {"key": file.file_id})["id"]
        kind = "recording" if audio.is_recording(file.name) else "transcript"
        gateway.call(
            "PUT",
            f"/sessions/{sid}/{kind}",
            content=file.getvalue(),
            params={"suffix": PurePath(file.name).suffix or "txt"},
            headers={"Therapist-Speaker": quote(therapist)} if therapist else {},
        )
        if swap:
            gateway.call("POST", f"/sessions/{sid}/swap-roles")
    st.query_params["id"] = sid
    st.rerun()


def _follow(session: dict[str, Any]) -> None:
    path = f"/sessions/{session['id']}"
    progress.show(session)
    if progress.is_busy(session):
        page.show("quiet", "You can leave this page. The work goes on.")
        return
    for reason in session["unreliable"]:
        page.notice(f"Its scores are unreliable. {reason}", "warning")
    if session["turns"]:
        page.notice(f"{session['turns']} turns are analysed.", "good")
    if session["turns"] and session["audio"]:
        st.header("Who is who?")
        _opening(
            [(t["speaker"], t["text"]) for t in gateway.get(f"{path}/turns", limit=4)["turns"]]
        )
        with st.container(horizontal=True):
            if st.button("That is right", type="primary"):
                gateway.call("POST", f"{path}/confirm-roles")
                st.switch_page(page.named("session"), query_params={"id": session["id"]})
            if st.button("It is the other way round"):
                page.attempt("The roles are swapped.", "POST", f"{path}/swap-roles")
    elif session["turns"]:
        page.link("Open the session", session["id"])
    st.page_link(page.named("add"), label="Add another", icon=":material/upload:")
