"""A session's results as one person may see them."""

from sqlalchemy import Connection, func

from sessionlens_common.codes import RISK
from sessionlens_common.results import TurnResult
from sessionlens_common.store import reading
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.tables import session
from sessionlens_gateway.access import Caller
from sessionlens_gateway.platform import Platform

WHEN = func.coalesce(session.c.held_at, session.c.created_at)
OVER_AFTER = 3600  # seconds without a change, for a session that nobody ended


def is_veiled(caller: Caller, head: SessionRow) -> bool:
    """Scores can distract a therapist in the room, so their supervisor decides."""
    under_way = head.ended_at is None and caller.at - head.active_at < OVER_AFTER
    return caller.role == "therapist" and not caller.live_view and under_way


def turns(
    platform: Platform,
    db: Connection,
    caller: Caller,
    head: SessionRow,
    first: int = 0,
    stop: int | None = None,
) -> list[TurnResult]:
    if first >= head.length:
        return []
    found = reading.turns(db, head, first, head.length if stop is None else stop)
    veiled = is_veiled(caller, head)
    for turn in found:
        if veiled:  # but never a risk
            turn.codes = [code for code in turn.codes if code == RISK]
            turn.probabilities = {code: turn.probabilities[code] for code in turn.codes}
            turn.subscales, turn.alliance, turn.similarities, turn.extra = [], None, None, {}
        if turn.recommendation and (veiled or not platform.settings.suggestions):
            turn.recommendation = None
            turn.withheld = "until-the-end" if platform.settings.suggestions else "switched-off"
    return found
