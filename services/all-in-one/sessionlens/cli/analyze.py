"""`sessionlens analyze`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from sessionlens.cli.output import private_file, progress_bar
from sessionlens_common.errors import UserError

if TYPE_CHECKING:
    from sessionlens_common.results import SessionResult

Writer = Callable[[Sequence["SessionResult"], BinaryIO], None]
Report = Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write an HTML report.")]
Therapist = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Which speaker is the therapist. In a recording: first or second."
    ),
]


def analyze(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Transcripts, recordings or corpus files.", readable=False
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line a session.")] = False,
    report: Report = None,
    export: Annotated[
        Path | None, typer.Option(metavar="OUT.csv|OUT.xlsx", help="Write a row for each turn.")
    ] = None,
    therapist: Therapist = None,
    models: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A model bundle, in place of the starter.")
    ] = None,
) -> None:
    """Analyse transcripts or recordings, and print a summary of each session."""
    writers = _writers(files, report, export)
    kept, failed = [], False
    with ExitStack() as stack:
        # Opened first, so that a wrong path costs no wait.
        outputs = [(write, stack.enter_context(private_file(path))) for path, write in writers]
        for result in _results(files, therapist, models):
            if isinstance(result, UserError):
                _complain(str(result))
                failed = True
                continue
            _show(result, as_json)
            if unfinished := sum(turn.status != "done" for turn in result.turns):
                _complain(
                    f"{result.id}: {unfinished} turns could not be analysed; read them yourself"
                )
                failed = True
            if outputs:
                kept.append(result)
        if failed and not kept:
            raise typer.Exit(1)
        for write, out in outputs:
            write(kept, out)
    for path, _ in writers:
        print(f"Wrote {path}", file=sys.stderr)
    raise typer.Exit(int(failed))


def _results(
    files: Sequence[Path], therapist: str | None, models: Path | None
) -> Iterator[SessionResult | UserError]:
    from sessionlens.engine import Engine
    from sessionlens.models import open_bundle
    from sessionlens.sources import read

    bar = progress_bar()
    task = bar.add_task("", visible=False)

    def heard(done: float, seconds: float) -> None:
        shown = {"total": round(seconds) or None, "completed": round(done), "visible": True}
        bar.update(task, description="Seconds transcribed", **shown)  # type: ignore[arg-type]

    def analysed(done: int, turns: int) -> None:
        bar.update(task, description="Turns", total=turns, completed=done, visible=True)

    with Engine(open_bundle(models), analysed) as engine:
        bar.start()
        try:
            for outcome in engine.analyze_all(read(files, therapist, heard)):
                bar.stop()  # it would draw over the result
                yield outcome
                bar.start()
        finally:
            bar.stop()


def _writers(
    files: Sequence[Path], report: Path | None, export: Path | None
) -> list[tuple[Path, Writer]]:
    writers: list[tuple[Path, Writer]] = []
    if report:
        from sessionlens_common.report import write_report

        # Also catches `--report a.txt b.txt`, which would write over a transcript.
        if report.suffix.lower() not in (".html", ".htm"):
            raise UserError(f"--report needs a name that ends in .html, not {report}")
        writers.append((report, write_report))
    if export:
        from sessionlens_common.export import write_csv, write_xlsx

        write = {".csv": write_csv, ".xlsx": write_xlsx}.get(export.suffix.lower())
        if write is None:
            raise UserError(f"--export needs a name that ends in .csv or .xlsx, not {export}")
        # A spreadsheet can be somebody's only copy of a transcript.
        if export.exists():
            raise UserError(f"{export} already exists: remove it, or choose another name")
        writers.append((export, write))
    for path, _ in writers:
        if path.resolve() in {file.resolve() for file in files}:
            raise UserError(f"{path} is both an input and an output")
    return writers


def _show(result: SessionResult, as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(result.model_dump_json().encode() + b"\n")  # UTF-8 in any locale
        sys.stdout.buffer.flush()
    else:
        from rich.console import Console

        from sessionlens.terminal import summary

        Console(highlight=False).print(summary(result))


def _complain(message: str) -> None:
    from sessionlens.terminal import literal

    print(f"error: {literal(message).plain}", file=sys.stderr)
