"""One session in full, and the list that leads to it."""

from typing import Any

import streamlit as st

from sessionlens_common.audio import UNSURE_ROLES
from sessionlens_common.results import SessionResult, as_corrected
from sessionlens_common.summary import summarise
from sessionlens_common.wording import CAUTION, WITHHELD
from sessionlens_monitor import gateway, page, transcript
from sessionlens_monitor.views import clients, moment, progress

LISTED = 15


def show() -> None:
    sid = page.asked_id()
    if sid is None:
        _list()
        return
    session = gateway.get(f"/sessions/{sid}")
    turns = as_corrected(gateway.turns(session))
    reviews = gateway.get(f"/sessions/{sid}/reviews")
    seen = [f"Reviewed by {r['reviewed_by']}, {page.time_of(r['reviewed_at'])}." for r in reviews]
    title, tools = st.columns([3, 2], vertical_alignment="center")
    with title:
        about = f"With {session['therapist']}, {page.day(session['date'])}. {len(turns)} turns."
        page.show("heading", page.client_of(session), " ".join([about, *seen[-1:]]))
    with (
        tools,
        st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"),
    ):
        _tools(session)
    with st.container():  # always there, so that what follows keeps its place
        _warnings(session)
        if any(turn.withheld == "until-the-end" for turn in turns):
            page.notice(WITHHELD["until-the-end"])
    if not turns:
        page.notice("This session has no turns.")
        return
    summary = summarise(turns)
    transcript.overview(SessionResult(id=sid, model_version="", summary=summary, turns=turns))

    asked = st.query_params.get("turn", "")
    index = int(asked) - 1 if asked.isdecimal() and 0 < int(asked[:9]) <= len(turns) else None
    notes = gateway.get(f"/sessions/{sid}/notes")
    words, inspector = st.columns([3, 2], gap="medium")
    with words:
        transcript.turns(session, turns, notes, index)
    with inspector:
        if index is None:
            page.notice("Select a turn, or a place in a chart, to comment on it or correct it.")
        else:
            moment.show(sid, turns[index], [note for note in notes if note["index"] == index])
    hint = "A percentage is how sure the model is of a tag; a dashed tag is doubtful."
    page.show("quiet", " ".join([hint, CAUTION, *session["notes"]]))


def _tools(session: dict[str, Any]) -> None:
    path = f"/sessions/{session['id']}"
    if page.is_supervisor() and st.button("Mark as reviewed"):
        page.attempt("Marked as reviewed.", "POST", f"{path}/reviews", {"kind": "session"})
    st.html(page.render("download", "Download report", f"{path[1:]}/report"), width="content")
    with st.popover("More"):
        if st.button("Swap therapist and client", type="tertiary", icon=":material/swap_vert:"):
            page.attempt("The roles are swapped.", "POST", f"{path}/swap-roles")
        place = {"view": "Client", "client": session["client_id"]}
        st.page_link(page.named("over-time"), label="This client over time", query_params=place)
        if page.is_supervisor() and st.button(
            "Erase this session", type="tertiary", icon=":material/delete:"
        ):
            clients.erase(path, session["client"] or session["id"], "this session")


def _warnings(session: dict[str, Any]) -> None:
    if session["open_flag"]:
        page.notice("This client has an open safety flag.", "danger")
    if session["halted"]:
        page.notice(
            "The client has withdrawn consent to analysis. Nothing more is analysed.", "warning"
        )
    for reason in session["unreliable"]:
        page.notice(f"These scores are unreliable. {reason}", "warning")
    if UNSURE_ROLES in session["unreliable"] and st.button("The roles are right"):
        page.attempt("Confirmed.", "POST", f"/sessions/{session['id']}/confirm-roles")
    progress.show(session)


def _list() -> None:
    page.show("heading", "Sessions", "Newest first.")
    offset = st.session_state.setdefault("offset", 0)
    sessions = gateway.get("/sessions", offset=offset, limit=LISTED + 1)
    if not sessions:
        page.notice("There are no sessions here yet.")
        st.page_link(page.named("add"), label="Add a session", icon=":material/upload:")
    for session in sessions[:LISTED]:
        marks = {"open_flag": "client flagged", "unreliable": "unreliable", "archive": "archive"}
        remarks = [f"{session['turns']} turns", *(text for k, text in marks.items() if session[k])]
        with st.container(horizontal=True, vertical_alignment="center"):
            page.show(
                "moment",
                session,
                None,
                "danger" if session["open_flag"] else "",
                None,
                None,
                remarks,
            )
            page.link("Open", session["id"])
    with st.container(horizontal=True):
        for label, step, more in (("Newer", -1, offset), ("Older", 1, len(sessions) > LISTED)):
            if more and st.button(label):
                st.session_state.offset += step * LISTED
                st.rerun()
