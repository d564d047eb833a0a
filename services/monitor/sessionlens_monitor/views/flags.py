"""What a supervisor does with a safety flag, wherever it is shown."""

from typing import Any

import streamlit as st

from sessionlens_monitor import gateway, page

NEARBY = 4  # turns


def reason(by: str | None, chance: float | None = None) -> str:
    if by:
        return f"Safety flag raised by {by}"
    return "Possible risk language" + (f" (the model is {chance:.0%} sure)" if chance else "")


def actions(flag: dict[str, Any], key: str) -> None:
    if not page.is_supervisor():
        return
    path = f"/sessions/{flag['session']}"
    stop = "Stops the reminders for this session. Its flags stay open."
    if not flag["acknowledged_by"] and st.button("Acknowledge", key=f"seen:{key}", help=stop):
        page.attempt("Acknowledged.", "POST", f"{path}/flags/acknowledge")
    if st.button("Close flag", key=f"close:{key}"):
        _close(path, flag["index"])


@st.dialog("Close the safety flag", width="medium")
def _close(path: str, index: int) -> None:
    """One disclosure often flags the turns around it too, so those are offered with it."""
    still_open = {f["index"]: f for f in gateway.get(f"{path}/flags") if not f["closed_at"]}
    with st.form("closing", border=False):
        chosen = []
        for at in sorted(at for at in still_open if abs(at - index) <= NEARBY):
            if st.checkbox(f"Close the flag on turn {at + 1}", abs(at - index) <= 1):
                chosen.append(at)
            page.notice(still_open[at]["text"], "warning")
        note = st.text_area("What was done?", max_chars=10_000)
        if not st.form_submit_button("Save and close", type="primary"):
            return
        if not (note.strip() and chosen):
            page.notice("Choose a flag, and note what was done or why nothing was.", "warning")
            return
    for at in chosen:
        gateway.call("POST", f"{path}/turns/{at}/flag/close", {"note": note})
    page.again("Closed.")
