"""Finding the work that is stored but not finished."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from sessionlens_common.events import Lane, TurnEvent
from sessionlens_common.store import recording, upsert
from sessionlens_common.store.tables import lease, pending, result, session, turn

_QUEUE_ORDER = pending.c["queued_at", "session_id", "position"]
_head = (
    select(pending)
    .where(pending.c.lane == bindparam("lane"), pending.c.bundle.in_(bindparam("bundles")))
    .order_by(*_QUEUE_ORDER)
    .limit(bindparam("window"))
    .subquery()
)
_DUE = (
    select(_head)
    .where(_head.c.sent_at.is_(None) | (_head.c.sent_at <= bindparam("overdue")))
    .order_by(*_head.c["queued_at", "session_id", "position"])
)
_MARK_SENT = update(pending).where(
    pending.c.session_id == bindparam("sid"),
    pending.c.position == bindparam("at"),
    pending.c.bundle == bindparam("under"),
    pending.c.revision == bindparam("rev"),
)


def hold_lease(db: Connection, name: str, holder: str, now: float, seconds: float) -> bool:
    claim = {"holder": holder, "until": now + seconds}
    taken = (
        upsert(db.dialect.name, lease)
        .values(name=name, **claim)
        .on_conflict_do_update(
            lease.primary_key, set_=claim, where=(lease.c.holder == holder) | (lease.c.until < now)
        )
    )
    return db.scalar(taken.returning(lease.c.name)) is not None


def sign_of(service: str) -> str:
    return f"alive.{service}"


def give_sign(db: Connection, service: str, now: float) -> None:
    """For the monitor's health page, which has no way to reach the services themselves."""
    hold_lease(db, sign_of(service), service, now, 0)


def due(
    db: Connection, lane: Lane, bundles: Collection[str], window: int, overdue: float
) -> tuple[list[TurnEvent], int]:
    """Of the oldest `window` turns, those unsent or sent before `overdue`; and how many were.

    Nothing behind the window is sent, which is what bounds the work in flight.
    """
    values = {"lane": lane, "bundles": list(bundles), "window": window, "overdue": overdue}
    rows = db.execute(_DUE, values).all()
    events = [
        TurnEvent(
            session=r.session_id,
            index=r.position,
            revision=r.revision,
            bundle=r.bundle,
            time=r.queued_at,
        )
        for r in rows
    ]
    return events, sum(row.sent_at is not None for row in rows)


def mark_sent(db: Connection, events: Collection[TurnEvent], now: float) -> None:
    # In the order that handlers finish them, so that the two cannot deadlock.
    db.execute(
        _MARK_SENT,
        [
            {"sid": e.session, "at": e.index, "under": e.bundle, "rev": e.revision, "sent_at": now}
            for e in sorted(events, key=lambda e: (e.session, e.index))
        ],
    )


def switch_finished(db: Connection) -> None:
    """Show each re-analysis that is whole, and drop the analysis that it replaces."""
    unfinished = exists().where(
        pending.c.session_id == session.c.id, pending.c.bundle == session.c.next_bundle
    )
    switched = db.execute(
        update(session)
        .where(session.c.next_bundle.is_not(None), ~unfinished)
        .values(bundle=session.c.next_bundle, next_bundle=None, stale=True)
        .returning(session.c.id, session.c.bundle)
    )
    for sid, bundle in switched.all():
        for table in (result, pending):
            db.execute(delete(table).where(table.c.session_id == sid, table.c.bundle != bundle))


def stranded(db: Connection, bundles: Collection[str], before: float) -> list[str]:
    """Sessions that wait on a bundle which is no longer installed."""
    wanted = select(session.c.id).where(
        session.c.id.in_(select(pending.c.session_id).where(pending.c.queued_at < before)),
        session.c.next_bundle.not_in(bundles)
        | (session.c.next_bundle.is_(None) & session.c.bundle.not_in(bundles)),
    )
    return list(db.scalars(wanted.order_by(session.c.id).limit(16)))


def failed_sessions(db: Connection) -> list[str]:
    return sorted(db.scalars(_failures.with_only_columns(result.c.session_id).distinct()))


def resend_failed(
    db: Connection, held: recording.SessionRow, reach: recording.Reach, now: float
) -> tuple[int, list[TurnEvent]]:
    """Queue a session's dead-lettered turns again, and count them."""
    failed = set(db.scalars(_failures.where(result.c.session_id == held.id)))
    if not failed or held.halted:
        return 0, []
    # Their neighbours too, which may have been analysed without them.
    return len(failed), recording.revise(db, held, reach.around(min(failed), max(failed)), now)


_failures = select(result.c.position).where(
    result.c.value.is_(None),
    turn.c.session_id == result.c.session_id,
    turn.c.position == result.c.position,
    turn.c.revision == result.c.revision,
)
