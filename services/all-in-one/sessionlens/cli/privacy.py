"""Commands for consent, erasure, exports and the audit trail. Each is a client of the gateway."""

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sessionlens.cli.output import private_file, progress_bar
from sessionlens.cli.remote import LOCAL, Url, User, as_client, purposes
from sessionlens_common.errors import UserError

if TYPE_CHECKING:
    from sessionlens.client import Gateway

Client = Annotated[str, typer.Argument(metavar="CLIENT", help="A client's reference or id.")]
Out = Annotated[Path, typer.Argument(help="The file to write.")]
_PURPOSES = "analysis, audio, training, research"
_PAGE = 10_000


def consent(
    client: Client,
    grant: Annotated[list[str] | None, typer.Option(metavar="PURPOSE,...", help=_PURPOSES)] = None,
    withdraw: Annotated[list[str] | None, typer.Option(metavar="PURPOSE,...")] = None,
    new: Annotated[bool, typer.Option("--new", help="Add the client, as your own.")] = False,
    url: Url = LOCAL,
    user: User = None,
) -> None:
    """Record what a client agrees to or withdraws, and show what is on record."""
    decisions = dict.fromkeys(purposes(grant), True) | dict.fromkeys(purposes(withdraw), False)
    if not decisions.keys() <= set(_PURPOSES.split(", ")):
        raise UserError(f"a purpose is one of {_PURPOSES}")

    async def record(gateway: Gateway) -> None:
        if new:
            await gateway.call("POST", "/clients", {"reference": client})
        path = f"/clients/{(await _find(gateway, client))['id']}/consent"
        for purpose, granted in decisions.items():
            await gateway.call("PUT", f"{path}/{purpose}", {"granted": granted})
        held = (await _find(gateway, client))["consent"]
        for purpose in _PURPOSES.split(", "):
            state = "not recorded"
            if it := held.get(purpose):
                word = "agreed" if it["granted"] else "refused"
                state = f"{word} ({it['recorded_by'] or 'restored'}, {it['recorded_at'][:10]})"
            print(f"{purpose:9} {state}")

    as_client(url, user, record)


def hold(
    client: Client,
    release: Annotated[bool, typer.Option("--release", help="Lift the hold.")] = False,
    url: Url = LOCAL,
    user: User = None,
) -> None:
    """Put a client's record under a legal hold, so that nothing of it can be erased."""

    async def place(gateway: Gateway) -> None:
        path = f"/clients/{(await _find(gateway, client))['id']}/hold"
        await gateway.call("PUT", path, {"held": not release})
        print("The hold is lifted." if release else "The record is under a legal hold.")

    as_client(url, user, place)


def erase(
    client: Client,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Only this session.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    url: Url = LOCAL,
    user: User = None,
) -> None:
    """Erase a client, or one of their sessions, for good."""
    if session is not None and not session.isalnum():
        raise UserError("a session's id is 32 letters and digits")

    async def remove(gateway: Gateway) -> None:
        from sessionlens_common.wording import counted

        found = await _find(gateway, client)
        what = "this session" if session else "this client and all their sessions"
        if not yes:
            typer.confirm(f"Erase {what}? It cannot be undone.", abort=True, err=True)
        path = f"/clients/{found['id']}" if session is None else f"/sessions/{session}"
        gone = await gateway.call("POST", f"{path}/erase", {"confirm": client})
        print(f"Erased {counted(len(gone['sessions']), 'session')}.")
        print(f"Installed bundles trained on them: {', '.join(gone['bundles']) or 'none'}.")
        print(f"Earlier exports, which you must delete yourself: {gone['exports']}.")

    as_client(url, user, remove)


def export_client(client: Client, out: Out, url: Url = LOCAL, user: User = None) -> None:
    """Write all that is held on a client, as a ZIP file."""

    async def fetch(gateway: Gateway) -> None:
        path = f"/clients/{(await _find(gateway, client))['id']}/export"
        with private_file(out) as file:
            await gateway.download(path, {}, file)

    _write(out, url, user, fetch)


def export_corpus(
    out: Out,
    research: Annotated[
        bool, typer.Option("--research", help="With the model's results, and other pseudonyms.")
    ] = False,
    url: Url = LOCAL,
    user: User = None,
) -> None:
    """Write de-identified sessions, with corrections and ratings, of the clients who agreed."""

    async def fetch(gateway: Gateway) -> None:
        after, written = "", 0
        with private_file(out) as file, progress_bar() as bar:
            task = bar.add_task("Sessions", total=None)
            while after is not None:
                page = await gateway.call("GET", f"/corpus/{purpose}?after={after}")
                file.writelines(json.dumps(record).encode() + b"\n" for record in page["records"])
                after, written = page["next"], written + len(page["records"])
                bar.update(task, completed=written, total=written + page["remaining"])
            if not written:
                raise UserError(f"none of your clients with a session has agreed to {purpose}")

    purpose = "research" if research else "training"
    _write(out, url, user, fetch)


def audit(
    out: Out,
    account: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    action: Annotated[
        str | None,
        typer.Option(help="login, read, search, export, correction, consent, deletion or change."),
    ] = None,
    client: Annotated[str | None, typer.Option(help="A client's reference or id.")] = None,
    since: Annotated[datetime | None, typer.Option(help="In UTC.")] = None,
    until: Annotated[datetime | None, typer.Option(help="In UTC.")] = None,
    url: Url = LOCAL,
    user: User = None,
) -> None:
    """Write the audit trail, or part of it, as CSV."""

    async def fetch(gateway: Gateway) -> None:
        only = {"account": account, "action": action, "since": since, "until": until}
        if client:  # an erased client is known by their id alone
            is_id = len(client) == 32 and client.isalnum()
            only["client_id"] = client if is_id else (await _find(gateway, client))["id"]
        with private_file(out) as file:
            await gateway.download("/audit.csv", {k: str(v) for k, v in only.items() if v}, file)

    _write(out, url, user, fetch)


def _write(out: Path, url: str, user: str | None, fetch: Any) -> None:
    if out.exists():
        raise UserError(f"{out} already exists: remove it, or choose another name")
    as_client(url, user, fetch)
    print(f"Wrote {out}", file=sys.stderr)


async def _find(gateway: Gateway, client: str) -> Any:
    offset = 0
    while True:
        page = await gateway.call("GET", f"/clients?offset={offset}&limit={_PAGE}")
        for known in page:
            if client.strip() in (known["id"], known["reference"]):
                return known
        if len(page) < _PAGE:
            raise UserError("you have no client with that reference or id")
        offset += _PAGE
