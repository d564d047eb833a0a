"""Safety comes before advice: the one rule for making a suggestion and for delivering it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Label, exists, func, select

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
    def of(cls, row: Any) -> "Gate":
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
