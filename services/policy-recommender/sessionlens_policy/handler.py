"""The policy-recommender service. It comes last, and finishes a session's turns in order."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import Executable, String, and_, bindparam, exists, func, select

from sessionlens_common.bundle import Bundle
from sessionlens_common.events import ADVISING, Step, TurnEvent
from sessionlens_common.handler import Batch, Handler
from sessionlens_common.outputs import Advice
from sessionlens_common.store import Store, work
from sessionlens_common.store.safety import Gate, gate_columns
from sessionlens_common.store.tables import pending, result, session
from sessionlens_common.store.work import Outcome
from sessionlens_policy.recommender import Recommender

MOST_AT_ONCE = 256


class RecommenderHandler(Handler):
    """Waiting for every earlier turn is what lets it know that each was screened for risk."""

    def __init__(self, others: Sequence[Handler], suggests: bool = True) -> None:
        super().__init__(ADVISING, Recommender, needs=[other.step for other in others])
        self._suggests = suggests
        implied = {need for other in others for need in other.needs}
        self.consumes = [need.announces for need in self.needs if need not in implied]

    def process(self, store: Store, bundle: Bundle, events: Sequence[TurnEvent]) -> Batch:
        """An event only names a session to look at: it may free turns that waited behind it."""
        batch, sessions = Batch(), {event.session for event in events}
        while sessions:
            sessions = self._advance(store, bundle, sessions, batch)
        batch.announce = [outcome.event for outcome in batch.made]
        return batch

    def _advance(self, store: Store, bundle: Bundle, sessions: set[str], batch: Batch) -> set[str]:
        """Advise on the turns that are ready, and name the sessions that have more."""
        recommender = self.analyser(bundle)
        with store.read() as db:
            values = {"ids": list(sessions), "bundle": bundle.version}
            ready = {
                row.id: (row, range(row.first, row.stop)[:MOST_AT_ONCE])
                for row in db.execute(_frontier(self.needs), values)
                if row.first is not None and row.first < row.stop
            }
            spans = [(sid, run[0] - recommender.before, run[-1]) for sid, (_, run) in ready.items()]
            excerpts = work.read(db, bundle.version, spans, self.needs)

        jobs, done, more = [], len(batch.made), set()
        for sid, excerpt in excerpts.items():
            row, run = ready[sid]
            if excerpt.revision != row.revision or run.stop < row.stop:
                more.add(sid)
            if excerpt.revision != row.revision:
                continue  # corrected between the two queries, so the gate is out of date
            gate = Gate.of(row)
            for index in run:
                stored = excerpt.turns[index]
                event = TurnEvent(
                    session=sid,
                    index=index,
                    revision=stored.revision,
                    bundle=bundle.version,
                    time=row.queued_at,
                )
                if stored.spoken.speaker == "therapist":
                    batch.made.append(Outcome(event, stored, Advice()))
                elif reason := gate.withholds(index) or (
                    None if self._suggests else "switched-off"
                ):
                    batch.made.append(Outcome(event, stored, Advice(withheld=reason)))
                else:
                    jobs.append((event, stored, excerpt.window(index, recommender.before, 0)))
        self.compute(recommender, jobs, batch)
        self.commit(store, batch.made[done:])
        return more


@cache
def _frontier(needs: tuple[Step, ...]) -> Executable:
    """For each session: its first unfinished turn, and the first that still lacks an input."""
    bundle = bindparam("bundle", type_=String)
    unfinished = (
        select(pending.c.position)
        .where(pending.c.session_id == session.c.id, pending.c.bundle == bundle)
        .order_by(pending.c.position)
        .limit(1)
        .correlate(session)
    )
    inputs = [
        exists().where(work.current(result, need.service, bundle, pending)).correlate(pending)
        for need in needs
    ]
    blocked = unfinished.where(~and_(*inputs)).scalar_subquery()
    return select(
        session.c.id,
        session.c.revision,
        unfinished.scalar_subquery().label("first"),
        unfinished.with_only_columns(pending.c.queued_at).scalar_subquery().label("queued_at"),
        func.coalesce(blocked, session.c.length).label("stop"),
        *gate_columns(bundle),
    ).where(session.c.id.in_(bindparam("ids")))
