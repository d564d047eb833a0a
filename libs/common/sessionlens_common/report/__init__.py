"""One self-contained HTML page: no script, and nothing fetched from anywhere."""

from collections.abc import Sequence
from typing import BinaryIO

from jinja2 import Environment, PackageLoader, StrictUndefined

from sessionlens_common import codes, wording
from sessionlens_common.report import charts
from sessionlens_common.results import SessionResult


def write_report(results: Sequence[SessionResult], out: BinaryIO) -> None:
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html.jinja")
    page.stream(results=results, charts=charts, codes=codes, wording=wording).dump(out, "utf-8")
