"""How far a session's analysis has come, and whether it has stalled."""

from datetime import UTC, datetime
from typing import Any

import streamlit as st

from sessionlens_monitor import gateway, page

STALLED_SECONDS = 10


def is_busy(session: dict[str, Any]) -> bool:
    hearing = session["audio"] and session["audio"]["state"] in ("receiving", "transcribing")
    return bool(hearing) or session["finished"] < session["turns"]


def seconds_since(moment: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()


def stall(session: dict[str, Any]) -> str | None:
    """For a live session, in words. Quiet must never pass for calm."""
    since, audio = session["waiting_since"], session["audio"]
    if since and (waited := seconds_since(since)) > STALLED_SECONDS:
        return (
            f"Analysis has stalled for {waited:.0f} seconds. The latest "
            "turns are not screened for risk."
        )
    if audio and (behind := audio["seconds"] - audio["transcribed"]) > 2 * STALLED_SECONDS:
        return (
            f"Transcription is {behind:.0f} seconds behind. The latest "
            "words are not screened for risk."
        )
    return None


def show(session: dict[str, Any]) -> None:
    if session["audio"] and session["audio"]["error"]:
        page.notice(f"The recording was not transcribed: {session['audio']['error']}.", "danger")
    if is_busy(session):
        _watch(session["id"])


@st.fragment(run_every=0.7)
def _watch(sid: str) -> None:
    session = gateway.poll(f"/sessions/{sid}")
    audio = session["audio"]
    if not is_busy(session):
        st.rerun()
    if audio and audio["state"] in ("receiving", "transcribing"):
        done = audio["transcribed"] / audio["seconds"] if audio["seconds"] else 0
        st.progress(
            min(1.0, done), "Transcribing" if audio["seconds"] else "Waiting to be transcribed"
        )
    else:
        text = (
            f"Analysed {session['finished']} of {session['turns']} "
            "turns. The rest are not yet screened."
        )
        st.progress(session["finished"] / session["turns"], text)
