"""Accounts, who supervises whom, the services' health and the audit trail."""

from datetime import datetime, time, timedelta
from typing import Any
from urllib.parse import quote, urlencode

import streamlit as st

from sessionlens_monitor import gateway, page

SILENT_SECONDS = 30
ROLES = {role: role.capitalize() for role in ("therapist", "supervisor", "administrator")}
ROLES["service"] = "Service, for replay: it has a token, and no password"
ACTIONS = ["login", "read", "search", "export", "correction", "consent", "deletion", "change"]


def show() -> None:
    page.show("heading", "Administration", "An administrator sees no speech.")
    accounts = gateway.get("/accounts")
    tabs = {
        "Health": _health,
        "Accounts": _accounts,
        "Supervision": _supervision,
        "Audit trail": _audit,
    }
    # Only the address that the page was opened with: a new default would reset the tabs.
    asked = st.session_state.setdefault("first tab", st.query_params.get("tab"))
    drawn = st.tabs(
        list(tabs), default=asked if asked in tabs else None, key="tab", on_change="rerun"
    )
    for tab, (name, draw) in zip(drawn, tabs.items(), strict=True):
        if tab.open:
            st.query_params["tab"] = name
            with tab:
                draw(accounts)


def _health(accounts: list[dict[str, Any]]) -> None:
    status = gateway.get("/status")
    down = [name for name, age in status["services"].items() if age is None or age > SILENT_SECONDS]
    lacking = [a["name"] for a in _open(accounts, "supervisor") if not a["email"]]
    faults = {
        f"Not running: {', '.join(down)}.": down,
        "Live turns are waiting to be analysed.": (status["oldest_pending"] or 0) > SILENT_SECONDS,
        "Some turns could not be analysed. Run: sessionlens resend": status["failed_sessions"],
        (
            "Nobody is told of a safety flag: set SESSIONLENS_SMTP_URL or SESSIONLENS_WEBHOOK_URL."
        ): not status["notifies"],
        f"These supervisors have no email address: {', '.join(lacking)}.": status["notifies"]
        and lacking,
    }
    for text in [text for text, present in faults.items() if present]:
        page.notice(text, "warning")
    figures = {
        "Turns waiting": "pending_turns",
        "Recordings waiting": "recordings",
        "Sessions with failed turns": "failed_sessions",
    }
    for column, (label, key) in zip(st.columns(3), figures.items(), strict=True):
        column.metric(label, f"{status[key]:,}", border=True)
    rows = [
        (
            name,
            "Not running" if name in down else "Running",
            "never" if age is None else f"{age:.0f} s ago",
        )
        for name, age in status["services"].items()
    ]
    page.show("table", ("Service", "State", "Last sign"), rows)


def _accounts(accounts: list[dict[str, Any]]) -> None:
    rows = [
        (a["name"], a["role"].capitalize(), a["email"], page.day(a["closed_at"], ""))
        for a in accounts
    ]
    page.show("table", ("Name", "Role", "Email", "Closed"), rows)
    names = [a["name"] for a in accounts if not a["closed_at"]]
    left, right = st.columns(2, gap="large")
    with left, st.form(f"new:{st.session_state.setdefault('accounts made', 0)}"):
        st.subheader("New account")
        new = {
            "name": st.text_input("Name"),
            "role": st.selectbox("Role", list(ROLES), format_func=ROLES.__getitem__),
            "email": st.text_input("Email").strip() or None,
            "password": st.text_input(
                "Password, of 12 characters or more", type="password", autocomplete="new-password"
            )
            or None,
        }
        if st.form_submit_button("Create the account"):
            page.attempt("The account is made.", "POST", "/accounts", new, "accounts made")
    with right, st.container(border=True):
        st.subheader("Change an account")
        name = st.selectbox("Account", [n for n in names if n != page.me()["name"]], None)
        if name is None:
            return
        path = f"/accounts/{quote(name)}"
        _tokens(path) if any(a["name"] == name for a in _open(accounts, "service")) else _reset(
            path
        )
        with st.popover("Close the account"):
            successor = st.selectbox("Who takes over their clients and supervisees?", names, None)
            if st.button("Close it for good"):
                page.attempt("Closed.", "POST", f"{path}/close", {"successor": successor})


def _reset(path: str) -> None:
    with st.form(f"change:{path}", clear_on_submit=True, border=False):
        email = st.text_input("New email").strip()
        password = st.text_input("New password", type="password", autocomplete="new-password")
        if st.form_submit_button("Save"):
            if password:
                gateway.call("PUT", f"{path}/password", {"password": password})
            page.attempt("Saved.", "PATCH", path, {"email": email} if email else {})


def _tokens(path: str) -> None:
    if st.button("Make a token"):
        made = gateway.call("POST", f"{path}/tokens", {"purpose": "made in the monitor"})
        page.show("quiet", "It is shown only this once.")
        st.code(f"export SESSIONLENS_TOKEN={made['token']}", None, wrap_lines=True)
    for token in gateway.get(f"{path}/tokens"):
        label = f"Revoke the token last used {page.time_of(token['used_at'])}"
        if st.button(label, key=token["id"], type="tertiary"):
            page.attempt("Revoked.", "DELETE", f"{path}/tokens/{token['id']}")


def _supervision(accounts: list[dict[str, Any]]) -> None:
    with st.form("supervision"):
        first, second, third, last = st.columns([2, 2, 2, 1], vertical_alignment="bottom")
        supervisor = first.selectbox(
            "Supervisor", [a["name"] for a in _open(accounts, "supervisor")]
        )
        therapist = second.selectbox(
            "Supervises", [a["name"] for a in _open(accounts, "therapist", "supervisor")]
        )
        until = third.date_input(
            "As cover, until",
            None,
            help="Cover is told of a safety flag after two notices go unanswered.",
        )
        if last.form_submit_button("Assign", width="stretch") and supervisor and therapist:
            cover = {"until": until and datetime.combine(until, time.max).isoformat()}
            page.attempt("Assigned.", "PUT", _duty(therapist, supervisor), cover)
    duties = gateway.get("/supervisions")
    if alone := {a["name"] for a in _open(accounts, "therapist")} - {
        d["therapist"] for d in duties
    }:
        page.notice(f"Nobody supervises {', '.join(sorted(alone))}.", "warning")
    for duty in duties:
        path = _duty(duty["therapist"], duty["supervisor"])
        lapse = f", as cover until {page.day(duty['until'])}" if duty["until"] else ""
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{duty['supervisor']} supervises {duty['therapist']}{lapse}", width="stretch")
            if st.button("End", key=path):
                page.attempt("Ended.", "DELETE", path)


def _audit(accounts: list[dict[str, Any]]) -> None:
    clients = {
        c["id"]: c["reference"] or c["id"][:6] for c in gateway.get("/clients", limit=10_000)
    }
    first, second, third, last = st.columns(4)
    days = last.date_input("Days, in UTC", [])
    chosen = {
        "account": first.selectbox(
            "Account", [a["name"] for a in accounts], None, placeholder="Any"
        ),
        "action": second.selectbox("Action", ACTIONS, None, str.capitalize, placeholder="Any"),
        "client_id": third.selectbox(
            "Client", list(clients), None, clients.__getitem__, placeholder="Any"
        ),
        "since": days and f"{days[0]}T00:00",
        "until": days and f"{days[-1] + timedelta(1)}T00:00",
    }
    only = {name: value for name, value in chosen.items() if value}
    page.show("download", "Export all of these as CSV", f"audit.csv?{urlencode(only)}")
    rows = [
        (
            page.time_of(e["at"]),
            e["account"],
            e["action"].capitalize(),
            "Refused" if e["status"] >= 400 else "",
            e["client_id"] and clients.get(e["client_id"], "erased"),
            e["route"],
            e["detail"],
        )
        for e in gateway.get("/audit", **only)
    ]
    page.show("table", ("When", "Account", "Action", "", "Client", "Request", "Detail"), rows)


def _open(accounts: list[dict[str, Any]], *roles: str) -> list[dict[str, Any]]:
    return [
        account for account in accounts if account["role"] in roles and not account["closed_at"]
    ]


def _duty(therapist: str, supervisor: str) -> str:
    return f"/accounts/{quote(therapist)}/supervisors/{quote(supervisor)}"
