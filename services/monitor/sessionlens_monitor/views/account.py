"""A person's own account, and a supervisor's settings for their supervisees."""

from typing import Any
from urllib.parse import quote

import streamlit as st

from sessionlens_common.codes import SUBSCALES
from sessionlens_common.wording import plain
from sessionlens_monitor import gateway, page

ORIENTATIONS = [*SUBSCALES, "integrative"]


def show() -> None:
    me = page.me()
    page.show("heading", "Your account", f"{me['name']}, {me['role']}.")
    path = f"/accounts/{quote(me['name'])}"
    left, right = st.columns(2, gap="large")
    with left, st.form("email"):
        email = st.text_input("Email for notices of safety flags", me["email"] or "")
        if st.form_submit_button("Save the address"):
            page.attempt("Saved.", "PATCH", path, {"email": email.strip() or None})
    with right, st.form("password", clear_on_submit=True):
        change = {
            "current": st.text_input("Current password", type="password"),
            "password": st.text_input("New password, of 12 characters or more", type="password"),
        }
        if st.form_submit_button("Change the password"):
            try:
                gateway.call("PUT", f"{path}/password", change)
                page.notice("The password is changed.", "good")
            except gateway.Refused as refusal:  # a wrong one is a 401 too, but ends no login
                page.notice(str(refusal), "danger")
    if me["role"] != "administrator":
        st.header("Orientation and live view")
        page.show(
            "quiet",
            "A therapist sees scores and suggestions during a session only "
            "once their supervisor switches that on.",
        )
        for member in gateway.get("/team"):
            _member(member)


def _member(member: dict[str, Any]) -> None:
    path = f"/accounts/{quote(member['name'])}"
    name, approach, switch = st.columns(3, vertical_alignment="center")
    name.text(member["name"])
    now = member["orientation"]
    chosen = approach.selectbox(
        "Orientation",
        ORIENTATIONS,
        ORIENTATIONS.index(now) if now else None,
        plain,
        key=f"{path}:{now}",
        placeholder="No stated orientation",
        label_visibility="collapsed",
    )
    if chosen != now:
        page.attempt("Saved.", "PATCH", path, {"orientation": chosen})
    if member["role"] == "therapist":
        sees = member["live_view"]
        if sees != switch.toggle(
            "Sees live scores", sees, key=f"{path}:{sees}", disabled=not page.is_supervisor()
        ):
            page.attempt("Saved.", "PATCH", path, {"live_view": not sees})
