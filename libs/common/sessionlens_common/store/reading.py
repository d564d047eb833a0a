"""Putting a turn's stored results together, as users are given them."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, bindparam, exists, func, select

from sessionlens_common import codes
from sessionlens_common.events import ADVISING, LABELING, SCORING, TAGGING
from sessionlens_common.outputs import Advice, Label, Scores, Tags
from sessionlens_common.results import Status, TurnResult
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.safety import Gate, gate_columns
from sessionlens_common.store.tables import (
    client,
    coding,
    pending,
    result,
    session,
    sound,
    topic_name,
    turn,
)

_OF_SOUND = ("state", "error", "kept", "cursor", "seconds")
_first_pending = select(func.min(pending.c.position)).where(
    pending.c.session_id == session.c.id, pending.c.bundle == session.c.bundle
)
_own_sound = sound.c.session_id == session.c.id
# A session with all that `turns` needs to know of it.
HEADER = select(
    session,
    client.c.reference.label("client"),
    func.coalesce(_first_pending.correlate(session).scalar_subquery(), session.c.length).label(
        "finished"
    ),
    _first_pending.with_only_columns(func.min(pending.c.queued_at))
    .correlate(session)
    .scalar_subquery()
    .label("waiting_since"),
    exists().where(topic_name.c.bundle == session.c.bundle).label("renamed"),
    *(column.label(f"sound_{column.name}") for column in sound.c[_OF_SOUND]),
    *gate_columns(session.c.bundle),
).select_from(session.join(client, client.c.id == session.c.client_id).outerjoin(sound, _own_sound))

_ONE_HEADER = HEADER.where(session.c.id == bindparam("sid"))
_TURNS = (
    select(
        *turn.c["position", "speaker", "text", "start", "stop"],
        result.c.service,
        result.c.value,
        select(coding.c.codes)
        .where(coding.c.session_id == turn.c.session_id, coding.c.position == turn.c.position)
        .order_by(coding.c.made_at.desc())
        .limit(1)
        .scalar_subquery()
        .label("person_codes"),
    )
    .outerjoin_from(
        turn,
        result,
        (result.c.session_id == turn.c.session_id)
        & (result.c.position == turn.c.position)
        & (result.c.bundle == bindparam("bundle"))
        & (result.c.revision == turn.c.revision),
    )
    .where(
        turn.c.session_id == bindparam("sid"),
        turn.c.position >= bindparam("first"),
        turn.c.position < bindparam("stop"),
    )
    .order_by(turn.c.position)
)


def header(db: Connection, sid: str) -> SessionRow:
    return db.execute(_ONE_HEADER, {"sid": sid}).one()


def turns(db: Connection, head: SessionRow, first: int, stop: int) -> list[TurnResult]:
    """Turns `first` to `stop` of the session that `head`, a row of HEADER, describes."""
    values = {"sid": head.id, "bundle": head.bundle, "first": first, "stop": stop}
    rows = db.execute(_TURNS, values).all()
    found = [_assemble(head, list(same)) for _, same in groupby(rows, lambda row: row.position)]
    if head.renamed:
        names = topic_names(db, head.bundle)
        for said in found:
            advice = said.recommendation
            for topic in (said.topic, *((advice.topic, *advice.alternatives) if advice else ())):
                if topic:
                    topic.name = names.get(topic.id, topic.name)
    return found


def topic_names(db: Connection, bundle: str) -> dict[int, str]:
    """The names that the clinic has given in place of the bundle's own."""
    named = select(topic_name).where(topic_name.c.bundle == bundle)
    return {row.topic: row.name for row in db.execute(named)}


def _assemble(head: SessionRow, rows: Sequence[Any]) -> TurnResult:
    said = rows[0]
    made = {row.service: row.value for row in rows if row.service}
    out = TurnResult(
        index=said.position,
        speaker=said.speaker,
        text=said.text,
        start=said.start,
        end=said.stop,
        status=_status(made, head.halted),
        person_codes=None if said.person_codes is None else said.person_codes.split(),
    )
    if value := made.pop(TAGGING.service, None):
        tags = Tags.model_validate_json(value)
        out.codes, out.probabilities = tags.codes, tags.probabilities
        out.provisional = tags.provisional and head.ended_at is None
        out.subscales = codes.subscales(tags.codes) if said.speaker == "therapist" else []
    if value := made.pop(SCORING.service, None):
        scores = Scores.model_validate_json(value)
        out.alliance, out.similarities = scores.alliance, scores.similarities
    if value := made.pop(LABELING.service, None):
        out.topic = Label.model_validate_json(value).topic
    if (value := made.pop(ADVISING.service, None)) and said.speaker == "client":
        advice = Advice.model_validate_json(value)
        # Asked again, since a flag can be raised after the suggestion was made.
        out.withheld = Gate.of(head).withholds(said.position) or advice.withheld
        out.recommendation = None if out.withheld else advice.recommendation
    out.extra = {service: json.loads(value) for service, value in made.items() if value}
    return out


def _status(made: dict[str, str | None], halted: bool) -> Status:
    if (halted or TAGGING.service in made) and made.get(TAGGING.service) is None:
        return "not-screened"
    if ADVISING.service not in made:
        return "incomplete" if halted else "pending"
    return "done" if all(made.values()) else "incomplete"
