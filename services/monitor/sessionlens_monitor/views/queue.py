"""The review queue: which sessions need a supervisor, at the very words."""

from datetime import UTC, datetime, timedelta
from typing import Any

import streamlit as st

from sessionlens_common.wording import CAUTION
from sessionlens_monitor import gateway, page
from sessionlens_monitor.views import flags

ROWS = 3
QUIET = timedelta(days=14)
# Each kind's heading and tone, and what to say where its absence is worth saying.
SECTIONS = {
    "flag": ("Open safety flags", "danger", "No flag is open. That is not an all-clear."),
    "stalled": ("Waiting to be screened", "danger", None),
    "rupture": ("Ruptures with no repair seen", "warning", "None to review."),
    "falling": ("Falling alliance", "warning", "None to review."),
    "unscreened": ("Sessions that could not be fully screened", "warning", None),
    "help": ("Requests for help", "plain", None),
    "bookmark": ("Agenda for the next supervision", "plain", None),
}


def show() -> None:
    page.show("heading", "Review queue", CAUTION)
    shown = st.session_state.setdefault("rows", {})
    groups = gateway.get("/queue", limit=max([ROWS, *shown.values()]))
    counts = [(kind, *SECTIONS[kind][:2], groups[kind]["total"]) for kind in SECTIONS]
    page.show("counts", [count for count in counts if count[-1]])
    for kind, (title, tone, empty) in SECTIONS.items():
        total, items = groups[kind]["total"], groups[kind]["items"][: shown.get(kind, ROWS)]
        if not (total or empty):
            continue
        st.header(f"{title} ({total:,})" if total else title, anchor=kind)
        if not total:
            page.show("quiet", empty)
        for number, item in enumerate(items):
            _row(kind, tone, item, f"{kind}:{number}:{item['session']}:{item['index']}")
        if total > len(items) and st.button("Show more", key=kind, type="tertiary"):
            shown[kind] = min(1000, len(items) + 4 * ROWS)
            st.rerun()
    _team()


def _row(kind: str, tone: str, item: dict[str, Any], key: str) -> None:
    reason, remarks = item["reason"], [name for name in ("archive", "unreliable") if item[name]]
    if kind == "flag":
        reason = flags.reason(item["by"], item["chance"])
        remarks += [f"acknowledged by {item['acknowledged_by']}"] if item["acknowledged_by"] else []
    elif kind == "stalled":
        reason = "Analysis is behind, so these words have not been screened for risk"
    elif item["by"]:
        remarks.append(f"from {item['by']}")
    text, actions = st.columns([3, 2], vertical_alignment="center")
    with text:
        page.show("moment", item, reason, tone, item["quote"], item["speaker"], remarks)
    path = f"/sessions/{item['session']}"
    with (
        actions,
        st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"),
    ):
        if kind == "flag":
            flags.actions(item, key)
        elif item["note"]:
            if st.button("Done", key=key):
                page.attempt("Marked as done.", "POST", f"{path}/notes/{item['note']}/done")
        elif kind != "stalled" and page.is_supervisor() and st.button("Mark as reviewed", key=key):
            review = {"kind": kind, "index": item["index"]}
            page.attempt("Marked as reviewed.", "POST", f"{path}/reviews", review)
        page.link("Open", item["session"], item["index"])


def _team() -> None:
    me = page.me()["name"]
    team = [m for m in gateway.get("/team") if m["name"] != me or not page.is_supervisor()]
    st.header("Your supervisees" if page.is_supervisor() else "Your sessions")
    if not team:
        page.show("quiet", "You supervise nobody yet. An administrator sets that up.")
        return

    def remark(last: str | None) -> str:
        if last is None:
            return "Nothing recorded, so nothing has been screened"
        silent = datetime.now(UTC) - page.local(last)
        return f"Nothing recorded for {silent.days} days" if silent > QUIET else ""

    rows = [
        (
            m["name"],
            *(page.day(m[k], "never") for k in ("last_recorded", "last_reviewed")),
            remark(m["last_recorded"]),
        )
        for m in team
    ]
    page.show("table", ("Therapist", "Last session recorded", "Last session reviewed", ""), rows)
