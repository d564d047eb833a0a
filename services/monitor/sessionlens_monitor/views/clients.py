"""A client's record: consent, names to hide, legal hold, export and erasure."""

from typing import Any

import streamlit as st

from sessionlens_common.wording import counted
from sessionlens_monitor import gateway, page

PURPOSES = {
    "analysis": (
        "Analysis",
        "Their sessions end at once, live sound included, and no more are taken.",
    ),
    "audio": ("Keeping recordings", "Their recordings are deleted, unless there is a legal hold."),
    "training": ("Training the clinic's models", "They are left out of later training exports."),
    "research": ("Research", "They are left out of later research exports."),
}


def show() -> None:
    page.show(
        "heading", "Clients", "What each client has agreed to, and their rights over their record."
    )
    if report := st.session_state.pop("erased", None):
        page.notice(report, "good")
    chooser, adder = st.columns([3, 1], vertical_alignment="bottom")
    with adder, st.popover("Add a client", width="stretch"):
        _add()
    with chooser:
        client = choose()
    if client is None:
        page.notice("You have no clients yet.")
        return
    path, role = f"/clients/{client['id']}", page.me()["role"]
    st.header("Consent")
    for purpose in PURPOSES:
        _consent(path, purpose, client["consent"].get(purpose))
    if role != "administrator":
        st.header("Names to hide in exports")
        with st.form(f"names:{path}", border=False):
            names = st.text_area(
                "The client's name and those of people in their life, a line each",
                "\n".join(client["names"]),
            )
            if st.form_submit_button("Save the names"):
                lines = [line for line in names.splitlines() if line.strip()]
                page.attempt("Saved.", "PUT", f"{path}/names", {"names": lines})
    st.header("Their record")
    if client["legal_hold"]:
        page.notice("This record is under a legal hold. Nothing of it can be erased.", "warning")
    if role == "therapist":
        page.show("quiet", "Your supervisor can export or erase this record.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if role == "supervisor":
            st.html(
                page.render("download", "Export all that is held", f"{path[1:]}/export"),
                width="content",
            )
        elif st.button("Lift the legal hold" if client["legal_hold"] else "Place a legal hold"):
            page.attempt("Done.", "PUT", f"{path}/hold", {"held": not client["legal_hold"]})
        if st.button("Erase this client", icon=":material/delete:", disabled=client["legal_hold"]):
            erase(path, client["reference"] or client["id"], "this client and all their sessions")


def choose() -> dict[str, Any] | None:
    known = {client["id"]: client for client in gateway.get("/clients", limit=10_000)}

    def label(key: str) -> str:
        name = known[key]["reference"] or f"Unnamed client {key[:6]}"
        return f"{name}, with {known[key]['therapist']}"

    return known[page.remembered("client", "Client", list(known), label)] if known else None


@st.dialog("Erase for good")
def erase(path: str, reference: str, what: str) -> None:
    page.notice(
        f"This erases {what}: words, sound, results and comments. It cannot "
        f"be undone. To go on, type: {reference}",
        "danger",
    )
    with st.form("erasing", border=False):
        typed = st.text_input("Confirmation")
        if not st.form_submit_button("Erase", type="primary"):
            return
        if typed.strip() != reference:
            page.notice("That is not the same, so nothing was erased.", "warning")
            return
    gone = gateway.call("POST", f"{path}/erase", {"confirm": reference})
    st.session_state.pop("found", None)
    st.session_state.erased = (
        f"Erased {counted(len(gone['sessions']), 'session')}. "
        f"Installed models that were trained on them: {', '.join(gone['bundles']) or 'none'}. "
        f"Earlier exports, which must be deleted by hand: {gone['exports']}."
    )
    st.switch_page(page.named("clients"))


def _consent(path: str, purpose: str, held: dict[str, Any] | None) -> None:
    title, consequence = PURPOSES[purpose]
    state, tone, agreed = "not recorded", "plain", bool(held and held["granted"])
    if held:
        by = f" by {held['recorded_by']}" if held["recorded_by"] else ""
        state = (
            f"{'agreed' if agreed else 'refused'}. Recorded{by}, "
            f"{page.time_of(held['recorded_at'])}"
        )
        tone = "good" if agreed else "warning"
    text, actions = st.columns([3, 2], vertical_alignment="center")
    with text:
        page.notice(f"{title}: {state}.", tone)
    with actions, st.container(horizontal=True):
        if not agreed and st.button("Record agreement", key=f"grant:{purpose}"):
            page.attempt("Recorded.", "PUT", f"{path}/consent/{purpose}", {"granted": True})
        if agreed or not held:
            with st.popover(
                "Withdraw" if agreed else "Record refusal", key=f"ask:{purpose}:{agreed}"
            ):
                page.show("quiet", consequence)
                if st.button("Record it", key=f"refuse:{purpose}", type="primary"):
                    page.attempt(
                        "Recorded.", "PUT", f"{path}/consent/{purpose}", {"granted": False}
                    )


def _add() -> None:
    people = gateway.get("/accounts" if page.me()["role"] == "administrator" else "/team")
    names = [
        p["name"]
        for p in people
        if p["role"] in ("therapist", "supervisor") and not p.get("closed_at")
    ]
    with st.form("client", border=False):
        reference = st.text_input("Reference", help="The clinic's own, and ideally not a name.")
        therapist = st.selectbox("Their therapist", names)
        if st.form_submit_button("Add"):
            new = {"reference": reference, "therapist": therapist}
            page.attempt("The client is added.", "POST", "/clients", new)
