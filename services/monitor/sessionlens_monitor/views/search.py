"""Searching turns by words, tag or topic."""

from typing import Any

import streamlit as st

from sessionlens_common.codes import CODES
from sessionlens_monitor import gateway, page

SHOWN = 20


def show() -> None:
    page.show("heading", "Search", "Within the sessions that you may see, newest first.")
    topics = {topic["id"]: topic["name"] for topic in gateway.get("/models/topics")}
    with st.form("search", border=False):
        first, second, third, last = st.columns([3, 2, 2, 1], vertical_alignment="bottom")
        question = {
            "words": first.text_input("Words", max_chars=200).strip() or None,
            "code": second.selectbox("Tag", CODES, None, page.tag_name, placeholder="Any"),
            "topic": third.selectbox(
                "Topic", list(topics), None, topics.__getitem__, placeholder="Any"
            ),
        }
        if last.form_submit_button("Search", type="primary", width="stretch"):
            st.session_state.found = {"question": question, "hits": [], "next": 0, "shown": SHOWN}
            _go_on(st.session_state.found)
    found = st.session_state.get("found")
    if not found:
        return
    if not found["hits"]:
        further = " in the newest sessions" if found["next"] else ". Try fewer or shorter words"
        page.notice(f"Nothing was found{further}.")
    for hit in found["hits"][: found["shown"]]:
        turn = hit["turn"]
        remarks = [
            *map(page.tag_name, turn["codes"]),
            *([turn["topic"]["name"]] if turn["topic"] else []),
        ]
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            page.show("moment", hit, None, "", turn["text"], turn["speaker"], remarks)
            page.link("Open", hit["session"], turn["index"])
    if (found["next"] or len(found["hits"]) > found["shown"]) and st.button("Show more"):
        found["shown"] = min(found["shown"], len(found["hits"])) + SHOWN
        if found["next"] and len(found["hits"]) < found["shown"]:
            _go_on(found)
        st.rerun()


def _go_on(found: dict[str, Any]) -> None:
    answer = gateway.call("POST", "/search", found["question"] | {"offset": found["next"]})
    found["hits"] += answer["hits"]
    found["next"] = answer["next"]
