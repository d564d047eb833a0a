"""A session's charts and its transcript, as one component that is changed in place.

A Streamlit element for each turn would take seconds to draw, and would lose the reader's place.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import streamlit as st

from sessionlens_common.results import SessionResult, TurnResult
from sessionlens_monitor import page

LONG_SILENCE = 4.0  # seconds


def overview(result: SessionResult) -> None:
    _mount("overview", {"parts": [page.render("overview", result, silences(result.turns))]})


def turns(
    session: dict[str, Any],
    said: Sequence[TurnResult],
    notes: Sequence[dict[str, Any]] = (),
    selected: int | None = None,
    live: bool = False,
) -> None:
    by_turn, gaps = defaultdict(list), silences(said) or {}
    for note in notes:
        by_turn[note["index"]].append(note)
    playable = session["audio"] and session["audio"]["kept"] and not live
    data = {
        "parts": [page.render("turn", t, by_turn[t.index], gaps.get(t.index)) for t in said],
        "session": session["id"],
        "selected": selected,
        "live": live,
        "sound": f"/files/sessions/{session['id']}/recording" if playable else None,
    }
    _mount("transcript", data)


def silences(said: Sequence[TurnResult]) -> dict[int, float] | None:
    """The long ones, by the turn that ends each. None where the turns have no end times."""
    gaps = {
        b.index: b.start - a.end
        for a, b in pairwise(said)
        if a.end is not None and b.start is not None
    }
    return {index: gap for index, gap in gaps.items() if gap >= LONG_SILENCE} if gaps else None


def _mount(key: str, data: dict[str, Any]) -> None:
    def go() -> None:
        if isinstance(index := st.session_state[key].get("picked"), int):
            st.query_params["turn"] = str(index + 1)

    _component()(key=key, data=data | {"kind": key}, on_picked_change=go)


@cache
def _component() -> Callable[..., Any]:
    script = (page.ASSETS / "transcript.js").read_text(encoding="utf-8")
    return st.components.v2.component("transcript", js=script, isolate_styles=False)
