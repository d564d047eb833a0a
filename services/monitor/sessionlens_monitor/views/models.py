"""The model bundle: its scores, matrices, topics and policies."""

from collections.abc import Iterator
from typing import Any

import streamlit as st

from sessionlens_common.portrait import Course, Matrices, Portrait
from sessionlens_common.wording import plain
from sessionlens_monitor import gateway, page

NO_PORTRAIT = "This bundle has no such figures. They are made by: sessionlens train portrait"


def show() -> None:
    models, topics = gateway.get("/models"), gateway.get("/models/topics")
    page.show(
        "heading",
        "Models",
        f"Bundle {models['version']}. Its labels are model-labelled, "
        "and it has no clinical validation.",
    )
    portrait = models["portrait"] and Portrait.model_validate(models["portrait"])
    scores, matrices, names, policies = st.tabs(
        ["Scores", "Matrices", "Topics", "Policies"], key="models", on_change="rerun"
    )
    with scores:
        _scores(models["scores"])
    if matrices.open:
        with matrices:
            _matrices(portrait.tagger) if portrait and portrait.tagger else page.notice(NO_PORTRAIT)
    if names.open:
        with names:
            _topics(topics)
    if policies.open:
        with policies:
            if portrait and portrait.policies:
                courses = portrait.policies
                keys = sorted(courses, key=lambda key: (not courses[key].served, key))
                key = st.selectbox(
                    "Policy: algorithm, reward and condition",
                    keys,
                    format_func=lambda k: k + " (served)" * courses[k].served,
                )
                _policy(
                    courses[key],
                    {t["id"]: f"{t['id']} {t['name']}" for t in topics},
                    portrait.sessions,
                )
            else:
                page.notice(NO_PORTRAIT)


def _scores(scores: dict[str, dict[str, Any]]) -> None:
    def flat(values: dict[str, Any], under: str = "") -> Iterator[tuple[str, str]]:
        for name, value in values.items():
            if isinstance(value, dict):
                yield from flat(value, f"{under}{name}: ")
            else:
                numbers = value if isinstance(value, list) else [value]
                shown = (f"{n:.3f}" if isinstance(n, float) else str(n) for n in numbers)
                yield f"{under}{name}".replace("_", " "), " to ".join(shown)

    for column, part in zip(st.columns(2, gap="large"), ("tagger", "safety"), strict=True):
        with column:
            st.header({"tagger": "Interventions", "safety": "Safety flag"}[part])
            for source, values in scores.get(part, {}).items():
                page.show("quiet", f"Measured {source}.")
                page.show("table", ("Measure", "Figure"), flat(values))
    st.header("Served policies")
    rows = [
        (
            key,
            f"{it['accuracy']:.0%}",
            "{mean:+.3f} ({low:+.3f} to {high:+.3f})".format(**it["over_cloning"]),
        )
        for key, it in scores.get("policy", {}).get("served", {}).items()
    ]
    page.show(
        "table", ("Policy", "Agrees with the therapist", "Estimated gain over copying them"), rows
    )


def _matrices(it: Matrices) -> None:
    page.show(
        "quiet",
        "Of the therapist turns labelled with a row's approach, the share with a "
        "column's. Brackets hold the number of turns. The starter's are of fictional sessions, "
        "which are much easier than real speech.",
    )
    names = [plain(name) for name in it.classes]
    rows = [f"{name} ({count})" for name, count in zip(names, it.turns, strict=True)]
    drawn = {
        "Confusion: what the model said": it.confusion,
        "Co-occurrence: what else was labelled": it.co_occurrence,
    }
    for column, (title, matrix) in zip(st.columns(2), drawn.items(), strict=True):
        with column:
            st.subheader(title)
            cells = [
                (row, name, share)
                for row, shares in zip(rows, matrix, strict=True)
                for name, share in zip(names, shares, strict=True)
            ]
            _heat(cells, rows, names, figures=True)


def _topics(topics: list[dict[str, Any]]) -> None:
    page.show(
        "quiet", "A name that a supervisor or administrator changes here changes for everybody."
    )
    with st.form("topics", border=False):
        names = {}
        for topic in topics:
            name, words = st.columns([1, 2], vertical_alignment="center")
            names[topic["id"]] = name.text_input(
                f"Topic {topic['id']}",
                topic["name"],
                label_visibility="collapsed",
                disabled=page.me()["role"] == "therapist",
            )
            words.text(", ".join(topic["words"]))
        if st.form_submit_button("Save the names", disabled=page.me()["role"] == "therapist"):
            for topic in topics:
                if names[topic["id"]] != topic["name"]:
                    gateway.call(
                        "PUT", f"/models/topics/{topic['id']}", {"name": names[topic["id"]]}
                    )
            page.again("The names are saved.")


def _policy(course: Course, names: dict[int, str], sessions: int) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader("Trajectory")
        page.show(
            "quiet",
            f"The mean path of ten suggestions among the topics, over {sessions} "
            "sessions. Below it is each step's commonest topic.",
        )
        steps = [
            {"x": x, "y": y, "step": n, "topic": names[topic].partition(" ")[2]}
            for n, (x, y, topic) in enumerate(course.path, 1)
        ]
        place = {
            axis: {
                "field": axis,
                "type": "quantitative",
                "axis": None,
                "scale": {"padding": 24, "zero": False},
            }
            for axis in "xy"
        }
        layers = [
            {
                "mark": {
                    "type": "line",
                    "point": {"color": "#2b86c5", "size": 60},
                    "color": "#2b86c5",
                    "opacity": 0.5,
                },
                "encoding": {"order": {"field": "step"}},
            },
            {
                "mark": {"type": "text", "dy": -12, "color": "#8a919c"},
                "encoding": {"text": {"field": "step"}},
            },
        ]
        if steps:
            st.vega_lite_chart(
                steps, {"height": 360, "encoding": place, "layer": layers}, width="stretch"
            )
            page.show("quiet", " ".join(f"{s['step']}. {s['topic']}." for s in steps))
    with right:
        st.subheader("Transitions")
        page.show("quiet", "From one suggestion (row) to the next (column). A row sums to 1.")
        cells = [(names[a], str(b), share) for a, b, share in course.transitions]
        _heat(cells, list(names.values()), list(map(str, names)), figures=False)


def _heat(
    cells: list[tuple[str, str, float]], rows: list[str], columns: list[str], figures: bool
) -> None:
    share = {"field": "Share", "type": "quantitative"}
    colour = share | {"scale": {"domain": [0, 1], "range": ["#dcebf5", "#0b4f80"]}}
    dark = {"condition": {"test": "datum.Share > 0.5", "value": "white"}, "value": "#1c2430"}
    layers = [
        {"mark": "rect", "encoding": {"color": colour | ({"legend": None} if figures else {})}}
    ]
    if figures:
        layers.append(
            {
                "mark": {"type": "text", "fontSize": 11},
                "encoding": {"text": share | {"format": ".0%"}, "color": dark},
            }
        )
    encoding = {
        "y": {
            "field": "From",
            "scale": {"domain": rows},
            "title": None,
            "axis": {"labelLimit": 220, "labelOverlap": False},
        },
        "x": {
            "field": "To",
            "scale": {"domain": columns},
            "title": None,
            "axis": {"labelAngle": -50 if figures else 0, "labelLimit": 160, "labelOverlap": False},
        },
        "tooltip": [{"field": "From"}, {"field": "To"}, share | {"format": ".0%"}],
    }
    data = [dict(zip(("From", "To", "Share"), cell, strict=True)) for cell in cells]
    st.vega_lite_chart(
        data, {"height": 480, "encoding": encoding, "layer": layers}, width="stretch"
    )
