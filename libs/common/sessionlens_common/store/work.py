"""What a handler reads and writes: turns with their context, and results."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from pydantic import BaseModel
from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Executable,
    FromClause,
    String,
    and_,
    bindparam,
    delete,
    or_,
    select,
)

from sessionlens_common.analyser import Setting, Spoken, Window
from sessionlens_common.codes import RISK
from sessionlens_common.events import Step, TurnEvent
from sessionlens_common.outputs import Advice, Tags
from sessionlens_common.store import upsert
from sessionlens_common.store.tables import account, client, flag, pending, result, session, turn

Span = tuple[str, int, int]  # a session, and the first and last index wanted of it


@dataclass(slots=True)
class StoredTurn:
    spoken: Spoken
    revision: int
    edits: int
    settled: set[Step]  # the steps with a current result, failures included

    def failed(self, step: Step) -> bool:
        return step in self.settled and step.output not in self.spoken.outputs


@dataclass(slots=True)
class Excerpt:
    """Part of one session, as a single query saw it."""

    setting: Setting
    revision: int
    turns: dict[int, StoredTurn] = field(default_factory=dict)

    def window(self, index: int, before: int, after: int) -> Window:
        def spoken(indexes: range) -> list[Spoken]:
            return [self.turns[i].spoken for i in indexes if i in self.turns]

        earlier, later = range(index - before, index), range(index + 1, index + 1 + after)
        return Window(self.setting, spoken(earlier), self.turns[index].spoken, spoken(later))


@dataclass(slots=True)
class Outcome:
    event: TurnEvent
    turn: StoredTurn
    output: BaseModel | None  # None where the service gave up


def read(
    db: Connection, bundle: str, spans: Sequence[Span], steps: tuple[Step, ...]
) -> dict[str, Excerpt]:
    """The turns in these spans, with their current results from these steps, in one query."""
    if not spans:
        return {}
    # A few sizes of query, so that both ends keep them prepared.
    size = 1 << (len(spans) - 1).bit_length()
    values: dict[str, object] = {"bundle": bundle}
    for n, span in enumerate([*spans, *[spans[0]] * (size - len(spans))]):
        values |= zip((f"s{n}", f"a{n}", f"z{n}"), span, strict=True)

    excerpts: dict[str, Excerpt] = {}
    for sid, index, speaker, text, revision, edits, *rest in db.execute(
        _query(size, steps), values
    ):
        if sid not in excerpts:
            excerpts[sid] = Excerpt(
                replace(Setting(*rest[:4]), pseudonyms=(rest[5], rest[6])), rest[4]
            )
        stored = StoredTurn(Spoken(index, speaker, text), revision, edits, set())
        for step, present, value in zip(steps, rest[7::2], rest[8::2], strict=True):
            if present is not None:
                stored.settled.add(step)
            if value is not None:
                stored.spoken.outputs[step.output] = step.output.model_validate_json(value)
        excerpts[sid].turns[index] = stored
    return excerpts


def spans_around(events: Sequence[TurnEvent], before: int, after: int) -> list[Span]:
    indexes: Mapping[str, list[int]] = defaultdict(list)
    for event in events:
        indexes[event.session].append(event.index)
    spans: list[Span] = []
    for sid, wanted in indexes.items():
        for index in sorted(wanted):
            if spans and spans[-1][0] == sid and index - before <= spans[-1][2] + 1:
                spans[-1] = (sid, spans[-1][1], index + after)
            else:
                spans.append((sid, index - before, index + after))
    return spans


def save(db: Connection, step: Step, outcomes: Sequence[Outcome], now: float) -> None:
    """Store results, unless their turn has moved on.

    A crash between these statements is harmless: a flag comes before the tags that raise it, and a
    turn leaves the outbox after its last result.
    """
    # One order for every writer, so that two with the same turns cannot deadlock.
    outcomes = sorted(outcomes, key=lambda o: (o.event.session, o.event.index))
    rows = [
        {
            "sid": o.event.session,
            "at": o.event.index,
            "under": o.event.bundle,
            "rev": o.event.revision,
            "json": o.output.model_dump_json() if o.output else None,
        }
        for o in outcomes
    ]
    for o in outcomes:
        if isinstance(o.output, Tags) and RISK in o.output.codes:
            raised = {"sid": o.event.session, "at": o.event.index, "seen": o.turn.edits}
            chance = o.output.probabilities.get(RISK, 1.0)
            db.execute(_flag(db.dialect.name), raised | {"now": now, "chance": chance})
    db.execute(_save(db.dialect.name, step.service), rows)
    if step.output is Advice:
        db.execute(_FINISH, rows)


def current(
    of: FromClause, service: Any, bundle: Any, at: FromClause = turn
) -> ColumnElement[bool]:
    """Joins a result to the turn, or the pending row, whose present revision it was made for."""
    return and_(
        of.c.session_id == at.c.session_id,
        of.c.position == at.c.position,
        of.c.bundle == bundle,
        of.c.service == service,
        of.c.revision == at.c.revision,
    )


_THE_TURN = (turn.c.session_id == bindparam("sid"), turn.c.position == bindparam("at"))
_FINISH = delete(pending).where(
    pending.c.session_id == bindparam("sid"),
    pending.c.position == bindparam("at"),
    pending.c.bundle == bindparam("under"),
    pending.c.revision == bindparam("rev"),
)


@cache
def _query(size: int, steps: tuple[Step, ...]) -> Executable:
    bundle = bindparam("bundle", type_=String)
    query = select(
        *turn.c["session_id", "position", "speaker", "text", "revision", "edits"],
        client.c.reference,
        *session.c["therapist", "condition", "emphasis", "revision", "client_id"],
        select(account.c.pseudonym).where(account.c.name == session.c.therapist).scalar_subquery(),
    ).select_from(
        turn.join(session, session.c.id == turn.c.session_id).join(
            client, client.c.id == session.c.client_id
        )
    )
    for step in steps:
        made = result.alias()
        query = query.outerjoin(made, current(made, step.service, bundle))
        query = query.add_columns(made.c.revision, made.c.value)
    wanted = [
        (turn.c.session_id == bindparam(f"s{n}"))
        & turn.c.position.between(bindparam(f"a{n}"), bindparam(f"z{n}"))
        for n in range(size)
    ]
    return query.where(
        or_(*wanted), (session.c.bundle == bundle) | (session.c.next_bundle == bundle)
    )


@cache
def _save(dialect: str, service: str) -> Executable:
    fresh = select(
        *turn.c["session_id", "position", "revision"],
        bindparam("under", type_=String),
        bindparam("by", service, type_=String),
        bindparam("json", type_=String),
    ).where(*_THE_TURN, turn.c.revision == bindparam("rev"))
    columns = ["session_id", "position", "revision", "bundle", "service", "value"]
    insert = upsert(dialect, result).from_select(columns, fresh)
    return insert.on_conflict_do_update(
        result.primary_key,
        set_={"revision": insert.excluded.revision, "value": insert.excluded.value},
        where=result.c.revision < insert.excluded.revision,
    )


@cache
def _flag(dialect: str) -> Executable:
    raised = select(
        *turn.c["session_id", "position"],
        bindparam("seen", type_=turn.c.edits.type),
        bindparam("now", type_=Double),
        bindparam("chance", type_=Double),
    ).where(*_THE_TURN)
    columns = ["session_id", "position", "edits", "raised_at", "chance"]
    return upsert(dialect, flag).from_select(columns, raised).on_conflict_do_nothing()
