"""`sessionlens evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from sessionlens.cli.output import progress_bar
from sessionlens_common.errors import UserError


def evaluate(
    corpus: Annotated[
        list[Path], typer.Argument(help="Labelled JSONL, CSV or XLSX files, or their folders.")
    ],
    models: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The bundle to score. [default: starter]")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the papers' figures into this folder.")
    ] = None,
    swaps: Annotated[
        bool,
        typer.Option(
            "--swaps", help="Also swap names, gender and spelling, and see which codes change."
        ),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the tables as JSON.")] = False,
) -> None:
    """Score a bundle on every measure that a corpus's labels allow."""
    from sessionlens.cli import evaluate_policy
    from sessionlens.models import open_bundle
    from sessionlens_trainer.corpus import load
    from sessionlens_trainer.evaluation import report

    bundle, records = open_bundle(models), load(corpus)
    if figures:
        try:
            figures.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"cannot write figures to {figures}: {error.strerror}") from None
    with progress_bar() as bar:
        tables = report.measure(bundle, bar.track(records, description="Tagging"), figures, swaps)
    if not as_json:
        report.show(tables)
    policy = evaluate_policy.report(bundle, records, figures, quiet=as_json)
    if not tables and not policy:
        raise UserError(
            "nothing to score: the corpus has no codes, no ratings and no whole session"
        )
    if as_json:
        print(json.dumps({"model_version": bundle.version, **tables, "Topics and policy": policy}))
