"""A client or a therapist over time. Nothing here compares one therapist with another."""

from statistics import fmean
from typing import Any

import streamlit as st

from sessionlens_common.codes import SUBSCALES
from sessionlens_common.report.charts import COLOURS
from sessionlens_common.wording import plain
from sessionlens_monitor import gateway, page
from sessionlens_monitor.views import clients

NOT_COMPETENCE = (
    "This is no measure of competence. Alliance depends on the client and on what they face, and "
    "the model is often wrong. A therapist sees all that is shown about them here."
)


def show() -> None:
    page.show("heading", "Over time", NOT_COMPETENCE)
    team = {member["name"]: member for member in gateway.get("/team")}
    kind, who = st.columns([1, 3])
    with kind:
        view = page.remembered("view", "Show", ["Therapist", "Client"])
    with who:
        if view == "Client":
            client = clients.choose()
            points = gateway.get("/trend", client_id=client["id"]) if client else []
            therapist = client and team.get(client["therapist"])
        else:
            # By position, so that no name is in the address.
            names = sorted(team, key=lambda name: (team[name]["last_recorded"] is None, name))
            at = page.remembered("n", "Therapist", list(range(len(names))), names.__getitem__)
            therapist, points = team[names[at]], gateway.get("/trend", therapist=names[at])
    if not points:
        page.notice("There is no finished session to show yet.")
        return
    sound = [p for p in points if not (p["unreliable"] or p["alliance"]["too_little_to_tell"])]
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.header("Alliance across sessions")
        left_out = len(points) - len(sound)
        hint = "A bar shows where the score probably lies. Select a point to open its session."
        page.show(
            "quiet",
            hint + (f" {left_out} unreliable or short sessions are left out." if left_out else ""),
        )
        if sound:
            _alliance(sound)
    with right:
        st.header("Approach mix")
        _mix(
            [p for p in points if not p["unreliable"]],
            therapist["orientation"] if therapist else None,
        )


def _alliance(points: list[dict[str, Any]]) -> None:
    rows = [
        {
            "session": p["session"],
            "Client": page.client_of(p),
            "Date": p["date"],
            "Alliance": p["alliance"]["overall"],
            "low": p["alliance"]["interval"][0],
            "high": p["alliance"]["interval"][1],
        }
        for p in points
    ]
    few = len({row["Client"] for row in rows}) <= 6
    y = {"field": "Alliance", "type": "quantitative", "scale": {"domain": [-1, 1]}, "title": None}
    # Shapes tell clients apart: colours are kept for the approaches.
    shape = (
        {"shape": {"field": "Client", "legend": {"orient": "bottom", "title": None}}} if few else {}
    )
    spec = {
        "height": 380,
        "encoding": {
            "x": {
                "field": "Date",
                "type": "temporal",
                "title": None,
                "scale": {"padding": 16},
                "axis": {"format": "%-d %b", "tickCount": 8},
            }
        },
        "layer": [
            {
                "mark": {"type": "rule", "color": "#8a919c", "opacity": 0.6},
                "encoding": {"y": y | {"field": "low"}, "y2": {"field": "high"}},
            },
            {
                "mark": {"type": "line", "color": "#5f7d95", "opacity": 0.7 if few else 0.2},
                "encoding": {"y": y, "detail": {"field": "Client"}},
            },
            {
                "mark": {
                    "type": "point",
                    "filled": True,
                    "size": 130,
                    "color": "#5f7d95",
                    "opacity": 1,
                    "cursor": "pointer",
                },
                "params": [{"name": "picked", "select": {"type": "point", "fields": ["session"]}}],
                "encoding": {
                    "y": y,
                    **shape,
                    "tooltip": [
                        {"field": "Client"},
                        {"field": "Date", "type": "temporal"},
                        {"field": "Alliance", "format": "+.2f"},
                    ],
                },
            },
        ],
    }
    picked = st.vega_lite_chart(rows, spec, on_select="rerun", width="stretch")["selection"][
        "picked"
    ]
    if picked:
        st.switch_page(page.named("session"), query_params={"id": picked[0]["session"]})


def _mix(points: list[dict[str, Any]], orientation: str | None) -> None:
    stated = (
        f"Stated orientation: {plain(orientation)}." if orientation else "No orientation is stated."
    )
    page.show("quiet", f"{stated} Share of the therapist's turns, over {len(points)} sessions.")
    if not points:
        return
    rows = [
        {
            "Approach": plain(name) + (" (stated)" if name == orientation else ""),
            "Share": fmean(p["approach_mix"][name] for p in points),
            "colour": COLOURS[name],
        }
        for name in SUBSCALES
    ]
    encoding = {
        "y": {"field": "Approach", "sort": None, "title": None, "axis": {"labelLimit": 240}},
        "x": {
            "field": "Share",
            "type": "quantitative",
            "title": None,
            "axis": {"format": "%", "tickCount": 4},
        },
        "color": {"field": "colour", "scale": None},
        "tooltip": [{"field": "Approach"}, {"field": "Share", "format": ".0%"}],
    }
    st.vega_lite_chart(rows, {"height": 340, "mark": "bar", "encoding": encoding}, width="stretch")
