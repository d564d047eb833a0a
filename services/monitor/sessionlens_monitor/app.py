"""The script that Streamlit runs: who is looking, which pages they have, and what went wrong."""

import logging
from urllib.parse import quote, urlencode, urlsplit

import streamlit as st

from sessionlens_monitor import gateway, page
from sessionlens_monitor.views import (
    account,
    add,
    administration,
    clients,
    live,
    models,
    queue,
    search,
    session,
    trends,
)

CLINICIANS, EVERYBODY = {"therapist", "supervisor"}, {"therapist", "supervisor", "administrator"}
PAGES = [
    ("queue", queue.show, "Review queue", "inbox", CLINICIANS),
    ("live", live.show, "Live", "sensors", CLINICIANS),
    ("session", session.show, "Sessions", "forum", CLINICIANS),
    ("over-time", trends.show, "Over time", "show_chart", CLINICIANS),
    ("search", search.show, "Search", "search", CLINICIANS),
    ("add", add.show, "Add a session", "upload", CLINICIANS),
    ("administration", administration.show, "Administration", "settings", {"administrator"}),
    ("clients", clients.show, "Clients", "verified_user", EVERYBODY),
    ("models", models.show, "Models", "insights", EVERYBODY),
    ("account", account.show, "Your account", "person", EVERYBODY),
]
_STYLE = f"<style>{(page.ASSETS / 'monitor.css').read_text(encoding='utf-8')}</style>"
_ICON = (page.ASSETS / "icon.svg").read_text(encoding="utf-8")

log = logging.getLogger(__name__)


def main() -> None:
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=230)
    st.html(_STYLE)
    st.logo(_ICON)
    me = st.session_state.me = gateway.get("/me")
    own = [entry for entry in PAGES if me["role"] in entry[-1]]
    st.session_state.pages = {
        path: st.Page(
            view, title=title, icon=f":material/{icon}:", url_path=path, default=path == own[0][0]
        )
        for path, view, title, icon, _ in own
    }
    chosen = st.navigation(list(st.session_state.pages.values()), expanded=True)
    with st.sidebar:
        page.show("signed_in", me)
    if done := st.session_state.pop("done", None):
        st.toast(done)
    chosen.run()


def explain(error: Exception) -> bool:
    if not isinstance(error, gateway.Refused):
        log.error("a page failed", exc_info=error)
        page.notice(
            "This page could not be drawn. Reload it, and tell your IT person if it goes on.",
            "danger",
        )
    elif error.status == 401:
        place = f"{urlsplit(st.context.url or '/').path}?{urlencode(st.query_params.to_dict())}"
        page.show("logged_out", quote(place.rstrip("?"), safe=""))
    elif error.status == 404:
        hint = "It may have been erased, or belong to somebody whose sessions you may not see."
        page.notice(f"{error} {hint}", "warning")
    else:
        page.notice(str(error), "danger")
    return True
