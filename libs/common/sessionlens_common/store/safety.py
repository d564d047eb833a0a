"""Safety comes before advice: the one rule for making a suggestion and for delivering it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Label, exists, func, select

from sessionlens_common.events import TAGGING
from sessionlens_common.outputs import Withheld
from sessionlens_common.store.tables import flag, result, session, turn
from sessionlens_common.store.work import current


@dataclass(frozen=True, slots=True)
class Gate:
    first_flagged: int | None
    first_unscreened: int | None
    flagged_elsewhere: bool

    @classmethod
    def of(cls, row: Any) -> Gate:
        """From a row that was selected with `gate_columns`."""
        return cls(row.first_flagged, row.first_unscreened, bool(row.flagged_elsewhere))

    def withholds(self, index: int) -> Withheld | None:
        if self.flagged_elsewhere or (
            self.first_flagged is not None and self.first_flagged <= index
        ):
            return "safety-flag"
        if self.first_unscreened is not None and self.first_unscreened <= index:
            return "not-screened"
        return None


def raise_by_hand(db: Connection, sid: str, index: int, by: str, now: float) -> None:
    """Even where an earlier flag was closed. The caller holds the session's lock."""
    same = (flag.c.session_id == sid, flag.c.position == index)
    earlier = db.execute(select(flag).where(*same)).all()
    if not any(row.closed_at is None and row.raised_by for row in earlier):
        number = min([0, *(row.edits for row in earlier)]) - 1  # the model's count up from 0
        where = {"session_id": sid, "position": index, "edits": number}
        db.execute(flag.insert().values(**where, raised_at=now, raised_by=by, chance=1))


def gate_columns(bundle: Any) -> list[Label[Any]]:
    """To select beside the `session` table."""
    is_open = flag.c.closed_at.is_(None)
    other, said, failure = session.alias(), turn.alias(), result.alias()
    flagged = select(func.min(flag.c.position)).where(flag.c.session_id == session.c.id, is_open)
    unscreened = select(func.min(failure.c.position)).where(
        failure.c.session_id == session.c.id,
        failure.c.value.is_(None),
        current(failure, TAGGING.service, bundle, said),
    )
    elsewhere = exists().where(
        other.c.client_id == session.c.client_id,
        other.c.id != session.c.id,
        flag.c.session_id == other.c.id,
        is_open,
    )
    return [
        flagged.correlate(session).scalar_subquery().label("first_flagged"),
        unscreened.correlate(session).scalar_subquery().label("first_unscreened"),
        elsewhere.correlate(session).label("flagged_elsewhere"),
    ]
