"""Commands that are clients of the gateway, and need no database password."""

import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionlens.cli.analyze import Therapist
from sessionlens.cli.operate import ask_password
from sessionlens.cli.output import progress_bar
from sessionlens_common.errors import UserError

if TYPE_CHECKING:
    from sessionlens.client import Gateway

LOCAL = "http://127.0.0.1:8000"
Url = Annotated[str, typer.Option(envvar="SESSIONLENS_URL", help="The gateway's address.")]
User = Annotated[
    str | None, typer.Option(metavar="NAME", help="Log in, in place of SESSIONLENS_TOKEN.")
]
Owner = Annotated[
    str | None, typer.Option(metavar="ACCOUNT", help="File every session under this therapist.")
]
Client = Annotated[
    str | None, typer.Option(metavar="REFERENCE", help="File every session under this client.")
]
Consent = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PURPOSE,...",
        help="What the clients agreed to: analysis, audio, training, research.",
    ),
]


def replay(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="Files, or folders of them.")
    ] = None,
    speed: Annotated[
        float, typer.Option(metavar="N", min=0, help="1 is the real pace, and 0 is flat out.")
    ] = 0,
    reanalyse: Annotated[
        bool, typer.Option("--reanalyse", help="Move stored sessions to the current bundle.")
    ] = False,
    consent: Consent = None,
    owner: Owner = None,
    client: Client = None,
    shared_clients: Annotated[
        bool, typer.Option("--shared-clients", help="A client may have several therapists.")
    ] = False,
    parallel: Annotated[
        int, typer.Option(min=1, max=1000, help="Sessions under way at once.")
    ] = 16,
    therapist: Therapist = None,
    url: Url = LOCAL,
    user: User = None,
) -> None:
    """Send archived sessions through the platform. Safe to interrupt and run again."""
    if bool(paths) == reanalyse:
        raise UserError("give either the paths to replay, or --reanalyse")

    async def send(gateway: Gateway) -> None:
        from sessionlens.replay import Replay, archive
        from sessionlens.terminal import literal
        from sessionlens_common.wording import counted

        with progress_bar() as bar:
            task = bar.add_task("Turns", total=0)

            def progress(found: int, analysed: int) -> None:
                bar.update(task, total=(bar.tasks[0].total or 0) + found, advance=analysed)

            def report(line: str) -> None:
                print(literal(line).plain, file=sys.stderr)

            stated: dict[str, object] = {
                "therapist": owner,
                "client": client,
                "consent": purposes(consent),
            }
            stated["shared_client"] = shared_clients
            run = Replay(gateway, speed or None, stated, progress, report)
            await run.run(archive(paths or [], therapist, report), parallel)
        print(f"{counted(run.sessions, 'session')} stored and analysed; {run.faults} not sent.")
        raise typer.Exit(int(run.faults > 0))

    as_client(url, user, _reanalyse if reanalyse else send)


def resend(url: Url = LOCAL, user: User = None) -> None:
    """Try again the turns that went to the dead-letter topic."""

    async def ask(gateway: Gateway) -> None:
        answer = await gateway.call("POST", "/dead-letters/resend")
        print(f"{answer['turns']} turns were sent again.")

    as_client(url, user, ask)


def listen(
    file: Annotated[
        Path | None, typer.Argument(help="A recording to play at its real pace.")
    ] = None,
    client: Client = None,
    consent: Consent = None,
    owner: Owner = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="Part of a microphone's name.")
    ] = None,
    channels: Annotated[
        int, typer.Option(min=1, max=2, help="2 where each person has their own microphone.")
    ] = 1,
    url: Url = LOCAL,
    user: User = None,
) -> None:
    """Send the microphone, or a file, to the platform as a live session. Ctrl-C ends it."""
    session = {"client": client, "therapist": owner, "consent": purposes(consent)}

    async def send(gateway: Gateway) -> None:
        from sessionlens import listening

        with listening.played(file) if file else listening.microphone(device, channels) as source:
            await listening.listen(gateway, session, source)

    as_client(url, user, send)


def purposes(given: list[str] | None) -> list[str]:
    return [purpose.strip() for each in given or () for purpose in each.split(",")]


async def _reanalyse(gateway: Gateway) -> None:
    import asyncio

    with progress_bar() as bar:
        state = await gateway.call("POST", "/reanalysis")
        total = state["remaining"]
        task = bar.add_task("Sessions", total=total)
        while state["remaining"]:
            await asyncio.sleep(1)
            state = await gateway.call("POST", "/reanalysis")
            bar.update(task, completed=total - state["remaining"])
    print(f"{total} sessions moved to the bundle {state['model_version']}.")


def as_client(url: str, user: str | None, work: Callable[[Gateway], Awaitable[None]]) -> None:
    import asyncio
    import logging

    from sessionlens.client import Gateway

    logging.basicConfig(format="%(message)s")  # says why, while it waits out a fault
    password = None if user is None else ask_password()

    async def run() -> None:
        gateway = Gateway(url)
        try:
            await gateway.log_in(os.environ.get("SESSIONLENS_TOKEN"), user, password)
            await work(gateway)
        finally:
            await gateway.http.aclose()

    asyncio.run(run())
