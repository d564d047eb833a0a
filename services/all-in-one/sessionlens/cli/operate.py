"""Commands for whoever runs the platform. They are set up through SESSIONLENS_* variables."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from sessionlens_common.errors import UserError


def serve(
    service: Annotated[
        str | None,
        typer.Argument(
            help="gateway, multi-tagger, alliance-scorer, topic-labeler, policy-recommender, "
            "asr-diarize or monitor."
        ),
    ] = None,
) -> None:
    """Run one service or, with none named, everything embedded."""
    import uvloop

    from sessionlens_common import logs
    from sessionlens_common.settings import Settings

    settings = Settings.load()
    logs.configure(settings.log_level)
    if service == "monitor":
        from sessionlens_monitor.web import run

        run(settings)
        return
    from sessionlens import companion, server

    with companion.monitor(settings) if service is None else nullcontext():
        uvloop.run(server.serve(service, settings))


def demo() -> None:
    """Start the platform with a fictional clinic. Nothing is kept when it stops."""
    from sessionlens.demo import run

    run()


def fetch_models() -> None:
    """Download the speech and name models that the installed extras use, for work offline."""
    from importlib.util import find_spec

    from sessionlens_common.settings import Settings

    settings = Settings.load()
    speech, names = find_spec("faster_whisper"), find_spec("fastapi")
    if not (speech or names):
        raise UserError("only the asr and server extras download models, and neither is installed")
    if speech:
        from sessionlens_asr.models import Models

        Models(settings.speech_models, settings.whisper).fetch()
        print(f"The speech models are in {settings.speech_models} (SESSIONLENS_SPEECH_MODELS).")
    if names:
        from sessionlens_gateway import deidentify

        deidentify.fetch(settings.name_models)
        print(f"The name model is in {settings.name_models} (SESSIONLENS_NAME_MODELS).")


def backup(out: Annotated[Path, typer.Argument(help="The file to write.")]) -> None:
    """Copy the store into one file, while the platform runs. It holds speech: protect it."""
    from sessionlens_common.settings import Settings
    from sessionlens_common.store.backup import back_up

    back_up(Settings.load().open_store(), out)
    print(f"Wrote {out}. Keep the folder `erasures` beside it.")


def restore(
    backup: Annotated[Path, typer.Argument(help="A file from `sessionlens backup`.")],
    replace: Annotated[bool, typer.Option("--replace", help="Over what is stored now.")] = False,
) -> None:
    """Put a backup into the store, less whatever was erased since. Stop the services first."""
    from sessionlens_common.settings import Settings
    from sessionlens_common.store import backup as backups

    settings = Settings.load()
    backups.restore(backup, settings.open_store(), settings.data, replace)
    print("Restored. Everybody must log in again, and services need new tokens.")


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
    print("The administrator can now log in at the monitor, and make the other accounts.")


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
