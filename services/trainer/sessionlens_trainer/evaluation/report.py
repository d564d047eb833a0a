"""Every measure that a corpus's labels allow, as tables."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from sessionlens_common.bundle import Bundle
from sessionlens_common.transcript import Transcript
from sessionlens_trainer.evaluation import (
    agreement,
    alliance,
    calibration,
    mix,
    safety,
    swaps,
    tagging,
)
from sessionlens_trainer.evaluation.predict import analyse
from sessionlens_trainer.evaluation.tables import Table


def measure(
    bundle: Bundle, corpus: Iterable[Transcript], figures: Path | None, with_swaps: bool
) -> dict[str, Table]:
    analysed = analyse(bundle, corpus)
    tables = {
        "Subscales and No Code": tagging.summary(analysed),
        "Each subscale": tagging.classes(analysed),
        "Each session's mix of approaches": mix.agreement(analysed),
        "Each code": calibration.by_code(analysed),
        "Between raters": agreement.raters(analysed),
        "Against people's labels": agreement.reflections(analysed),
        "Session alliance against ratings": alliance.ratings(analysed),
        "Session alliance against length": alliance.lengths(analysed),
        "Opposites in the right order": alliance.opposites(analysed),
        "Safety flag": safety.turns(analysed),
        "Safety flag with the speakers swapped": safety.swapped(bundle, analysed),
        "Safety flag in ordinary sessions": safety.ordinary_sessions(analysed),
        "Swaps that should change nothing": swaps.stability(bundle, analysed) if with_swaps else {},
    }
    if figures:
        from sessionlens_trainer.evaluation.figures import draw

        draw(analysed, figures)
    return {title: table for title, table in tables.items() if table}


def show(tables: Mapping[str, Table]) -> None:
    console = Console()
    for title, rows in tables.items():
        columns = list(dict.fromkeys(name for row in rows.values() for name in row))
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        table.add_column(overflow="fold")
        for name in columns:
            table.add_column(Text(name), justify="right", overflow="fold")
        for name, row in rows.items():
            table.add_row(Text(name), *(_cell(row.get(column)) for column in columns))
        console.print(Text(title, "bold"), table)


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        return " to ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else str(value)
