"""A stored session as a de-identified corpus record."""

import hashlib
import threading
from functools import cache
from typing import Any, Literal

from sqlalchemy import Connection, select

from sessionlens_common.codes import APPLIES_TO, RISK
from sessionlens_common.store import reading
from sessionlens_common.store.tables import account, client, rating, session
from sessionlens_gateway import deidentify
from sessionlens_gateway.platform import Platform
from sessionlens_gateway.view import WHEN

FORMAT = 1
_OF_MODEL = {"status", "codes", "probabilities", "subscales", "alliance", "topic"}

_redactor = cache(deidentify.Redactor)
_redacting = threading.Lock()  # it takes a core, which live sessions need more


def record(
    platform: Platform, sid: str, purpose: Literal["training", "research"]
) -> dict[str, Any]:
    """A turn's `codes` are a person's. The model's never pass for labels."""
    with platform.store.read() as db:
        head = reading.header(db, sid)
        turns = reading.turns(db, head, 0, head.length)
        staff = {
            row.name: row for row in db.execute(select(account).where(account.c.role != "service"))
        }
        names = db.scalar(select(client.c.names).where(client.c.id == head.client_id)) or ""
        rated = db.execute(
            select(rating).filter_by(session_id=sid).order_by(rating.c.made_at)
        ).all()
        number = _number(db, head.client_id, sid)
    known = [*names.splitlines(), *filter(None, [head.client]), *staff]
    with _redacting:
        redactor = _redactor(platform.settings.name_models)
        condition, *texts = redactor.redact([head.condition or "", *(t.text for t in turns)], known)

    # A rating's topic means something only in the bundle that made the suggestion.
    version = rated[-1].bundle if rated and purpose == "training" else head.bundle
    ratings = {
        r.position: {"topic": r.topic, "useful": r.useful} for r in rated if r.bundle == version
    }
    out = []
    for said, text in zip(turns, texts, strict=True):
        turn = said.model_dump(include={"speaker", "start", "end"}) | {"text": text}
        if said.person_codes is not None:
            turn["codes"] = [c for c in said.person_codes if c in (*APPLIES_TO[said.speaker], RISK)]
            if RISK in said.codes and RISK not in said.person_codes:
                turn["unjudged"] = [RISK]  # correcting its other tags does not call it harmless
        if said.index in ratings:
            turn["rating"] = ratings[said.index]
        if purpose == "research":
            turn["model"] = said.model_dump(mode="json", include=_OF_MODEL)
        out.append(turn)

    # Training keeps the store's ids, by which erasure finds a bundle and serving finds a profile.
    ids = {"id": sid, "client": head.client_id, "therapist": staff[head.therapist].pseudonym}
    if purpose == "research":
        ids = {
            kind: hashlib.sha256(f"{kind}:{key}".encode()).hexdigest()[:12]
            for kind, key in ids.items()
        }
    return ids | {
        "source": "store",
        "format": FORMAT,
        "number": number,
        "condition": condition or None,
        "model_version": version,
        "unreliable": head.unreliable.splitlines(),
        "turns": out,
    }


def _number(db: Connection, client_id: str, sid: str) -> int:
    theirs = select(session.c.id).where(session.c.client_id == client_id)
    return list(db.scalars(theirs.order_by(WHEN, session.c.number, session.c.id))).index(sid) + 1
