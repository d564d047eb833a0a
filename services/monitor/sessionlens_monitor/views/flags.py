"""What a supervisor does with a safety flag, wherever it is shown."""

from typing import Any

import streamlit as st

from sessionlens_monitor import page


def reason(by: str | None, chance: float | None = None) -> str:
    if by:
        return f"Safety flag raised by {by}"
    return "Possible risk language" + (f" (the model is {chance:.0%} sure)" if chance else "")


def actions(flag: dict[str, Any], key: str) -> None:
    if not page.is_supervisor():
        return
    path = f"/sessions/{flag['session']}/turns/{flag['index']}/flag"
    stop = "Stops the reminders. The flag stays open."
    if not flag["acknowledged_by"] and st.button("Acknowledge", key=f"seen:{key}", help=stop):
        page.attempt("Acknowledged.", "POST", f"{path}/acknowledge")
    if st.button("Close flag", key=f"close:{key}"):
        _close(path)


@st.dialog("Close the safety flag")
def _close(path: str) -> None:
    with st.form("closing", border=False):
        note = st.text_area("What was done?", max_chars=10_000)
        if st.form_submit_button("Save and close", type="primary"):
            if note.strip():
                page.attempt("The flag is closed.", "POST", f"{path}/close", {"note": note})
            else:
                page.notice("Note what was done, or why nothing was needed.", "warning")
