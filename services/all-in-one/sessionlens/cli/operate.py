"""Commands for whoever runs the platform. They are set up through SESSIONLENS_* variables."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from sessionlens_common.errors import UserError


def serve(
    service: Annotated[
        str | None,
        typer.Argument(
            help="gateway, multi-tagger, alliance-scorer, topic-labeler or policy-recommender."
        ),
    ] = None,
) -> None:
    """Run one service on Kafka or, with none named, everything embedded."""
    import uvloop

    from sessionlens import server
    from sessionlens_common import logs
    from sessionlens_common.settings import Settings

    settings = Settings.load()
    logs.configure(settings.log_level)
    uvloop.run(server.serve(service, settings))


def migrate() -> None:
    """Bring the database and the Kafka topics up to date. Safe to repeat."""
    import asyncio

    from sessionlens import wiring
    from sessionlens_common import events
    from sessionlens_common.errors import Unavailable
    from sessionlens_common.settings import Settings
    from sessionlens_common.store import schema

    settings = Settings.load()
    try:
        schema.migrate(settings.open_store())
        print("The database is up to date.")
        if settings.kafka:
            from sessionlens_common.bus import topics

            made = asyncio.run(topics.create(settings, events.topics(wiring.steps())))
            print(f"The topics are up to date ({len(made)} created).")
    except Unavailable as fault:
        raise UserError(f"cannot reach {fault}: run `sessionlens doctor`") from None


def create_admin(name: Annotated[str, typer.Argument(help="The name to log in with.")]) -> None:
    """Make an administrator's account. Asks for the password, or reads it from a pipe."""
    from pydantic import SecretStr, ValidationError

    from sessionlens_common.settings import Settings
    from sessionlens_common.store import schema
    from sessionlens_gateway import accounts
    from sessionlens_gateway.schemas import NewAccount

    try:
        new = NewAccount(name=name, role="administrator")
    except ValidationError:
        raise UserError("a name is up to 100 letters, digits, spaces and . @ ' _ -") from None
    store = Settings.load().open_store()
    schema.migrate(store)
    new.password = SecretStr(ask_password(confirm=True))
    accounts.create(store, new)
    print("The administrator can now log in.")


def doctor() -> None:
    """Check the bundle, database, broker and Triton, and name the fix for each fault."""
    import asyncio
    import logging

    from sessionlens.doctor import examine
    from sessionlens_common.settings import Settings

    async def report() -> bool:
        healthy = True
        async for finding in examine(Settings.load()):
            print(f"{'ok' if finding.healthy else 'FAULT':5} {finding.subject}: {finding.detail}")
            healthy &= finding.healthy
        return healthy

    logging.disable()  # the clients' own complaints would bury ours
    raise typer.Exit(0 if asyncio.run(report()) else 1)


def export_triton(
    out: Annotated[Path, typer.Argument(help="The model repository, new or existing.")],
    backend: Annotated[
        Literal["onnxruntime", "python"], typer.Option(help="The Triton backend to run on.")
    ] = "onnxruntime",
    gpu: Annotated[bool, typer.Option("--gpu", help="Run on a GPU (onnxruntime only).")] = False,
    models: Annotated[
        Path | None, typer.Option(metavar="DIR", help="By default, the services' own bundles.")
    ] = None,
) -> None:
    """Add bundles to a Triton model repository."""
    from sessionlens.models import open_catalog
    from sessionlens_common.settings import Settings
    from sessionlens_tagger.triton_repository import export

    if gpu and backend != "onnxruntime":
        raise UserError("--gpu needs --backend onnxruntime")
    settings = Settings.load()
    catalog = open_catalog(models or settings.models, settings.other_models)
    try:
        export(catalog.bundles.values(), out, backend, gpu)
    except OSError as error:
        raise UserError(f"cannot write to {out}: {error.strerror}") from None
    print(f"{out} holds {', '.join(catalog.bundles)}")


def ask_password(confirm: bool = False) -> str:
    """Never an argument, which other users and the shell's history could see."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=confirm, err=True))
    return sys.stdin.readline().rstrip("\r\n")
