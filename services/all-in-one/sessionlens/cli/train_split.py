"""`sessionlens train split`."""

from pathlib import Path
from typing import Annotated

import typer

from sessionlens_common.errors import UserError


def split(
    corpus: Annotated[
        list[Path], typer.Argument(help="Labelled JSONL, CSV or XLSX files, or their folders.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new folder, for train.jsonl and test.jsonl.")
    ] = Path("split"),
    percent: Annotated[
        int, typer.Option(min=1, max=99, help="The share of the clients to test on.")
    ] = 15,
) -> None:
    """Set some clients aside, to evaluate on sessions that no model has learnt from."""
    from sessionlens_trainer import corpus as corpora

    sides = corpora.split(corpora.load(corpus), percent / 100, exact=True)
    try:
        out.mkdir(mode=0o700, parents=True)
        for name, records in zip(("train.jsonl", "test.jsonl"), sides, strict=True):
            with (out / name).open("w", encoding="utf-8") as file:
                for record in records:
                    print(record.model_dump_json(exclude={"file"}, exclude_none=True), file=file)
            clients = len(set(map(corpora.group, records)))
            print(f"Wrote {len(records)} records of {clients} clients to {out / name}")
    except OSError as error:
        raise UserError(f"cannot write {out}: {error.strerror}") from None
