"""What the pages share. People's text goes through a template, and never through Markdown."""

import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st
from jinja2 import Environment, FileSystemLoader
from streamlit.navigation.page import Page

from sessionlens_common import codes, wording
from sessionlens_common.report import charts
from sessionlens_monitor import gateway

ASSETS = Path(__file__).with_name("assets")


def me() -> dict[str, Any]:
    account: dict[str, Any] = st.session_state.me
    return account


def is_supervisor() -> bool:
    return bool(me()["role"] == "supervisor")


def named(name: str) -> Page:
    found: Page = st.session_state.pages[name]
    return found


def asked_id(name: str = "id") -> str | None:
    """From the address, where anybody can have typed anything."""
    value = st.query_params.get(name)
    if value is not None and not re.fullmatch("[0-9a-f]{32}", value):
        raise gateway.Refused(404, "This link is incomplete.")
    return value


def link(label: str, sid: str, index: int | None = None) -> None:
    place = {"id": sid} | ({} if index is None else {"turn": str(index + 1)})
    st.page_link(named("session"), label=label, icon=":material/arrow_forward:", query_params=place)


def show(part: str, *values: object, **named: object) -> None:
    st.html(render(part, *values, **named))


def render(part: str, *values: object, **named: object) -> str:
    macros = _templates.get_template("parts.html.jinja").module
    return str(getattr(macros, part)(*values, **named))


def notice(text: str, tone: str = "plain") -> None:
    """`tone` is plain, good, warning or danger."""
    show("notice", text, tone)


def login_page(place: str, problem: str = "") -> str:
    return _templates.get_template("login.html.jinja").render(place=place, problem=problem)


def attempt(done: str, method: str, path: str, body: object = None, counter: str = "") -> None:
    """Make a change and draw the page again, or say in place why it was refused.

    A form with `counter` in its key is emptied by success, and keeps what was typed otherwise.
    """
    try:
        gateway.call(method, path, body)
    except gateway.Refused as refusal:
        if refusal.status == 401:
            raise
        notice(str(refusal), "danger")
        return
    if counter:
        st.session_state[counter] += 1
    again(done)


def again(done: str) -> None:
    st.session_state.done = done
    st.rerun()


def remembered(name: str, label: str, options: list[Any], shown: Callable[[Any], str] = str) -> Any:
    """A choice that is kept in the address, so that a reload keeps the place."""
    texts = [str(option) for option in options]
    key, asked = f"{label}:{name}", st.query_params.get(name)
    if key not in st.session_state and asked in texts:
        st.session_state[key] = options[texts.index(asked)]
    chosen = st.selectbox(label, options, format_func=shown, key=key)
    st.query_params[name] = str(chosen)
    return chosen


def local(moment: str) -> datetime:
    try:
        zone = ZoneInfo(st.context.timezone or "UTC")
    except ZoneInfoNotFoundError, ValueError:
        zone = ZoneInfo("UTC")
    return datetime.fromisoformat(moment).astimezone(zone)


def day(moment: str | None, missing: str = "no date") -> str:
    return f"{local(moment):%d %b %Y}".lstrip("0") if moment else missing


def time_of(moment: str) -> str:
    return f"{day(moment)}, {local(moment):%H:%M}"


def client_of(row: dict[str, Any]) -> str:
    return str(row.get("client") or row.get("reference") or "Unnamed client")


def tag_name(code: str) -> str:
    return codes.NAMES[code].capitalize()


_templates = Environment(
    loader=FileSystemLoader(ASSETS),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"codes": codes, "wording": wording, "charts": charts, "day": day}
_templates.globals |= {"time_of": time_of, "client_of": client_of, "tag_name": tag_name}
