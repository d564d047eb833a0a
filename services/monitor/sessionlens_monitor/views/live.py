"""Sessions under way. Only the fragments refresh, so a half-typed note is left alone."""

from typing import Any

import streamlit as st

from sessionlens_common.codes import SCALES
from sessionlens_common.results import TurnResult, as_corrected
from sessionlens_common.summary.alliance import session_alliance
from sessionlens_common.wording import WITHHELD
from sessionlens_monitor import gateway, page, transcript
from sessionlens_monitor.views import moment, progress

REFRESH_SECONDS = 0.4
QUIET_SECONDS = 120
_RECENT = 8  # turns that are read again when one is added, since it can change their tags


def show() -> None:
    sid = page.asked_id()
    if sid is None:
        page.show("heading", "Live", "The sessions under way.")
        _under_way()
        return
    session = gateway.get(f"/sessions/{sid}")
    st.session_state.pop("followed", None)
    title, tools = st.columns([3, 2], vertical_alignment="bottom")
    with title:
        page.show("heading", page.client_of(session), f"Live, with {session['therapist']}.")
    with (
        tools,
        st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="bottom"),
    ):
        options = ["overall", *SCALES]
        now = session["emphasis"] or "overall"
        chosen = st.segmented_control(
            "Suggestions aim at",
            options,
            default=now,
            format_func=str.capitalize,
            required=True,
            key=f"{sid}:{now}",
        )
        if chosen != now:
            emphasis = {"emphasis": None if chosen == "overall" else chosen}
            page.attempt("The emphasis is changed.", "PUT", f"/sessions/{sid}/emphasis", emphasis)
        page.link("Full session", sid)
    words, side = st.columns([3, 2], gap="medium")
    with side:
        panel = st.container()
        moment.write_note(sid, None)
        if not session["ended_at"]:
            with st.container(horizontal=True):
                if st.button("Raise a safety flag", icon=":material/flag:"):
                    last = max(0, gateway.get(f"/sessions/{sid}")["turns"] - 1)
                    page.attempt(
                        "The flag is raised.", "POST", f"/sessions/{sid}/turns/{last}/flag"
                    )
                with st.popover("End the session"):
                    if st.button("End it now, and take no more turns"):
                        page.attempt("The session has ended.", "POST", f"/sessions/{sid}/end")
    with words:
        _words(sid)
    with panel:
        _panel(sid)


@st.fragment(run_every=2)
def _under_way() -> None:
    sessions = gateway.poll("/sessions", under_way=True)
    if not sessions:
        page.notice(
            "No session is under way. One appears here when the "
            "command sessionlens listen starts it."
        )
    for session in sessions:
        trouble = progress.stall(session) or ("Open safety flag" if session["open_flag"] else None)
        remarks = [f"{session['turns']} turns"]
        with st.container(horizontal=True, vertical_alignment="center"):
            page.show("moment", session, trouble, "danger" if trouble else "", None, None, remarks)
            place = {"id": session["id"]}
            st.page_link(
                page.named("live"),
                label="Follow",
                icon=":material/arrow_forward:",
                query_params=place,
            )


def _current(sid: str) -> tuple[dict[str, Any], list[TurnResult]]:
    session = gateway.poll(f"/sessions/{sid}")
    before, turns = st.session_state.get("followed", (None, []))
    marks = ("id", "active_at", "finished", "open_flag", "model_version")
    if before is None or any(before[mark] != session[mark] for mark in marks):
        only_longer = before and before["id"] == sid and session["turns"] > before["turns"]
        settled = (
            only_longer and not before["unreliable"] and before["open_flag"] == session["open_flag"]
        )
        first = max(0, before["finished"] - _RECENT) if settled else 0
        turns = [*turns[:first], *as_corrected(gateway.turns(session, first))]
    st.session_state.followed = session, turns
    return session, turns


@st.fragment(run_every=REFRESH_SECONDS)
def _words(sid: str) -> None:
    session, turns = _current(sid)
    quiet = progress.seconds_since(session["active_at"])
    if session["ended_at"]:
        page.notice("This session has ended.")
    elif stall := progress.stall(session):
        page.notice(stall, "danger")
    elif quiet > QUIET_SECONDS:
        page.notice(
            f"No words have come for {quiet // 60:.0f} minutes. Is the sound still on?", "warning"
        )
    elif session["unreliable"]:
        page.notice(f"These scores are unreliable. {' '.join(session['unreliable'])}", "warning")
    else:
        page.notice("Turns appear as people finish speaking.", "good")
    transcript.turns(session, turns, live=True)


@st.fragment(run_every=REFRESH_SECONDS)
def _panel(sid: str) -> None:
    session, turns = _current(sid)
    answered = [t for t in turns if t.speaker == "client" and t.status != "pending"]
    last = answered[-1] if answered else None
    if session["open_flag"]:
        flagged = [f for f in gateway.poll(f"/sessions/{sid}/flags") if not f["closed_at"]]
        quotes = "".join(f"\n\n“{flag['text']}”" for flag in flagged[-2:])
        where = "" if flagged else ", from another session"
        page.notice(
            f"Safety flag{where}. No suggestions until a supervisor closes it.{quotes}", "danger"
        )
    elif progress.stall(session):
        page.notice(WITHHELD["not-screened"], "danger")
    elif last and last.recommendation:
        page.show("suggestion", last.recommendation)
        _rate(sid, last.index)
    else:
        page.notice(WITHHELD[last.withheld] if last and last.withheld else "No suggestion yet.")
    if any(turn.alliance for turn in turns):
        page.show("gauges", session_alliance(turns))


def _rate(sid: str, index: int) -> None:
    def send(useful: bool) -> None:
        # The index is the one that was on the screen, even if a later turn has come since.
        gateway.call("PUT", f"/sessions/{sid}/turns/{index}/rating", {"useful": useful})
        st.session_state.rated = sid, index, useful

    with st.container(horizontal=True):
        for label, icon, useful in (
            ("Useful", "thumb_up", True),
            ("Not useful", "thumb_down", False),
        ):
            given = st.session_state.get("rated") == (sid, index, useful)
            st.button(
                label,
                key=f"{label}:{index}",
                icon=f":material/{icon}:",
                type="primary" if given else "secondary",
                on_click=send,
                args=(useful,),
            )
