"""The short summary that `analyze` prints."""

import textwrap
from collections.abc import Iterable

import numpy as np
from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from sessionlens_common.codes import SCALES
from sessionlens_common.results import SessionResult
from sessionlens_common.wording import CAUTION, WITHHELD, alliance_curves, place, plain, signed

STRETCHES = 5
MOMENT_STYLES = {"risk": "bold red", "not-screened": "bold red", "rupture": "yellow"}


def literal(text: str, style: str = "") -> Text:
    """Users' text as typed: no markup, and no control codes that a terminal would obey."""
    return Text("".join(c if c.isprintable() else " " for c in text), style)


def summary(result: SessionResult) -> RenderableType:
    rows = Table.grid(padding=(1, 2))
    rows.add_column(style="bold", no_wrap=True)
    rows.add_column(overflow="fold")
    if result.unreliable:
        rows.add_row("Unreliable", Group(*(literal(r, "yellow") for r in result.unreliable)))
    if result.notes:
        rows.add_row("Notes", Group(*map(literal, result.notes)))
    rows.add_row("Worth a look", _moments(result))
    rows.add_row("Approach mix", _mix(result))
    rows.add_row("Alliance", _alliance(result))
    rows.add_row("Talk share", _shares(result.summary.talk_share.items()))
    rows.add_row("Topics", _shares(list(result.summary.topics.items())[:4]))
    last = next((turn for turn in reversed(result.turns) if turn.speaker == "client"), None)
    if last and last.recommendation:
        rows.add_row("Next topic", literal(last.recommendation.topic.name))
    elif last and last.withheld:
        rows.add_row("Next topic", WITHHELD[last.withheld])
    title = literal(f"{result.id} ({len(result.turns)} turns)", "bold")
    return Group(Rule(title, align="left"), rows, Text(f"\n{CAUTION}\n", "dim"))


def _moments(result: SessionResult) -> RenderableType:
    lines = []
    for moment in result.summary.moments:
        turn = result.turns[moment.index]
        lines.append(Text(f"{moment.reason} ({place(turn)})", MOMENT_STYLES.get(moment.kind, "")))
        # A disclosure can sit anywhere in a long turn, so that one is shown whole.
        quote = turn.text if moment.kind == "risk" else textwrap.shorten(turn.text, 160)
        lines.append(literal(f'  {turn.speaker.capitalize()}: "{quote}"', "italic"))
    return Group(*lines) if lines else "The model picked out no moment."


def _mix(result: SessionResult) -> RenderableType:
    table = Table.grid(padding=(0, 1))
    for name, share in result.summary.approach_mix.items():
        if share:
            table.add_row(plain(name), f"{share:4.0%}", Text("█" * round(30 * share), "cyan"))
    return table if table.row_count else "No therapist turns."


def _alliance(result: SessionResult) -> RenderableType:
    alliance = result.summary.alliance
    if alliance.too_little_to_tell:
        return "Too little to tell."
    low, high = alliance.interval
    table = Table.grid("", *[""] * (STRETCHES + 1), padding=(0, 2))
    table.add_row("", "session", "start", *[""] * (STRETCHES - 2), "end", style="dim")
    curves = alliance_curves(result.turns, np.linspace(0, len(result.turns) - 1, 10 * STRETCHES))
    for scale, curve in zip(SCALES, curves.reshape(len(SCALES), STRETCHES, -1), strict=True):
        stretches = map(signed, curve.mean(1))
        table.add_row(scale, signed(getattr(alliance, scale)), *stretches)
    overall = (
        f"{signed(alliance.overall)} overall, from -1 to 1 "
        f"(95% interval {signed(low)} to {signed(high)})"
    )
    return Group(Text(overall), table)


def _shares(shares: Iterable[tuple[str, float]]) -> Text:
    return literal(", ".join(f"{name} {share:.0%}" for name, share in shares) or "None.")
