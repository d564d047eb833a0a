"""Transcribing one stored session. Each step commits with its checkpoint, or not at all."""

import io
import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, cast

import numpy as np
from sqlalchemy import Connection, exists, select, update

from sessionlens_asr import dialogue, transcribe
from sessionlens_asr.decoding import Recording
from sessionlens_asr.ear import Ear
from sessionlens_asr.voices import CONTEXT
from sessionlens_asr.words import Word, pack, unpack
from sessionlens_common import metrics
from sessionlens_common.audio import RATE, UNSURE_ROLES
from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.events import TurnEvent
from sessionlens_common.store import Store, audio, recording, upsert
from sessionlens_common.store.recording import Reach, SessionRow
from sessionlens_common.store.tables import flag, heard, session, turn
from sessionlens_common.transcript import Turn

MOST_ATTEMPTS = 4  # without progress; a file that crashes its worker must not do so for ever
_POLL_SECONDS = 0.05
_DROPPED_SECONDS = 5  # without sound; what was said before the line dropped is not kept waiting
_BEHIND = 12 * RATE

log = logging.getLogger(__name__)


class _Lost(Exception):
    """The job is no longer ours: it was erased, halted, taken over, or we are stopping."""


@dataclass
class Job:
    store: Store
    ear: Callable[[], Ear]
    reaches: Mapping[str, Reach]
    dispatch: Callable[[Sequence[TurnEvent]], None]
    stopping: threading.Event
    sid: str
    holder: str

    def run(self) -> None:
        """In a thread. After any other fault, the lease runs out and the job is taken again."""
        try:
            try:
                self._transcribe()
            except UserError as error:
                with self._step() as (db, _):
                    audio.close(db, self.sid, self.store.now(), str(error))
            self.store.scrub()
        except _Lost:
            pass
        except Unavailable as fault:
            log.warning("transcribing %s will go on later: %s", self.sid, fault)
        except Exception:
            log.exception("transcribing %s failed", self.sid)

    def _transcribe(self) -> None:
        sound = self._sound()
        if sound.attempts > MOST_ATTEMPTS:
            raise UserError("transcribing it failed several times; asr-diarize's log says where")
        if sound.live:
            self._follow(sound.cursor)
        else:
            self._read_file(sound)

    def _read_file(self, sound: audio.Sound) -> None:
        stored = io.BufferedReader(audio.StoredFile(self.store, self.sid, sound.size), 2**20)
        file, cursor = Recording(cast(BinaryIO, stored)), sound.cursor
        with self._step() as (db, _):
            audio.change(db, self.sid, seconds=file.seconds)
        for words, reached in transcribe.steps(self.ear(), file, cursor):
            with self._step() as (db, _):
                if words:
                    self._keep(db, cursor, words)
                audio.change(db, self.sid, cursor=reached, attempts=0)
            metrics.AUDIO_SECONDS.labels("bulk").inc((reached - cursor) / RATE)
            cursor = reached
        with self.store.read() as db:
            words = self._kept(db)
        transcript = transcribe.finish(words, file, cursor, sound.therapist)
        with self._step() as (db, held):
            events = recording.append(db, held, 0, transcript.turns, Reach(), self.store.now())
            audio.change(db, self.sid, seconds=cursor / RATE)
            self._end(db, transcript.unreliable)
        self.dispatch(events)

    def _follow(self, cursor: int) -> None:
        ear, tried = self.ear(), (0, False)
        while True:
            sound = self._sound()
            frame = 2 * sound.channels
            stop = min(sound.size // frame, cursor + transcribe.BLOCK)
            all_of_it = stop == sound.size // frame
            dropped = self.store.now() - sound.received_at > _DROPPED_SECONDS
            final = all_of_it and (sound.complete or dropped)
            if (stop, final) != tried:
                tried, origin = (stop, final), max(0, cursor - CONTEXT)
                with self.store.read() as db:
                    data = audio.read(db, self.sid, origin * frame, stop * frame)
                if len(data) < (stop - origin) * frame:
                    raise _Lost
                block = np.frombuffer(data, "<i2").reshape(-1, sound.channels)
                words, reached = ear.hear(block, origin, cursor, final, stop - cursor < _BEHIND)
                if words or reached > sound.cursor + RATE or final:
                    self._add(words, reached)
                metrics.AUDIO_SECONDS.labels("live").inc((reached - cursor) / RATE)
                cursor = reached
            elif sound.complete:
                break
            else:
                time.sleep(_POLL_SECONDS)
        with self._step() as (db, held):
            rows = db.execute(select(turn).where(turn.c.session_id == self.sid)).all()
            turns = [Turn(speaker=r.speaker, text=r.text, start=r.start, end=r.stop) for r in rows]
            unsure = [UNSURE_ROLES] if UNSURE_ROLES in held.unreliable else []
            self._end(db, [*dialogue.doubts(turns, cursor / RATE), *unsure])

    def _add(self, words: Sequence[Word], reached: int) -> None:
        with self._step() as (db, held):
            events = self._converse(db, held, words) if words else []
            audio.change(db, self.sid, cursor=reached, attempts=0)
        self.dispatch(events)

    def _converse(self, db: Connection, held: SessionRow, words: Sequence[Word]) -> list[TurnEvent]:
        sid, now, sound = self.sid, self.store.now(), audio.find(db, self.sid)
        assert sound is not None
        mine = turn.c.session_id == sid
        rows = db.execute(
            select(turn.c.speaker, turn.c.edits).where(mine).order_by(turn.c.position)
        )
        stored = rows.all()
        past = [
            dialogue.Said(r.speaker, run) for r, run in zip(stored, self._kept(db), strict=True)
        ]
        # More words in a flagged turn could go unseen, and would undo a person's correction.
        flagged = exists().where(flag.c.session_id == sid, flag.c.position == held.length - 1)
        may_extend = bool(stored) and not stored[-1].edits and not db.scalar(select(flagged))
        turns, settled, clear = dialogue.carry_on(past, words, sound.settled, may_extend)

        reach, events = Reach.of(held, self.reaches), []
        moved = [
            at
            for at, row in enumerate(stored)
            if turns[at].speaker != row.speaker and not row.edits
        ]
        for at in moved:
            db.execute(
                update(turn).where(mine, turn.c.position == at), {"speaker": turns[at].speaker}
            )
        if moved:
            events += recording.revise(db, held, reach.around(moved[0], moved[-1]), now)
        first = len(past)
        if past and turns[first - 1].words is not past[-1].words:
            first -= 1
            events += recording.lengthen(db, recording.lock(db, sid), turns[first].turn, reach, now)
        new = [said.turn for said in turns[len(past) :]]
        events += recording.append(db, recording.lock(db, sid), len(past), new, reach, now)
        for at in range(first, len(turns)):
            self._keep(db, at, [turns[at].words])
        if not sound.settled:
            audio.change(db, sid, settled=settled)
            doubt = "" if clear else UNSURE_ROLES
            db.execute(update(session).where(session.c.id == sid).values(unreliable=doubt))
        return events

    def _end(self, db: Connection, unreliable: Sequence[str]) -> None:
        reasons = "\n".join(unreliable)
        db.execute(update(session).where(session.c.id == self.sid).values(unreliable=reasons))
        audio.close(db, self.sid, self.store.now())

    def _keep(self, db: Connection, number: int, words: Sequence[Word]) -> None:
        data = {"data": pack(words)}
        insert = upsert(db.dialect.name, heard).values(session_id=self.sid, number=number, **data)
        db.execute(insert.on_conflict_do_update(heard.primary_key, set_=data))

    def _kept(self, db: Connection) -> list[Word]:
        saved = select(heard.c.data).where(heard.c.session_id == self.sid).order_by(heard.c.number)
        return [word for data in db.scalars(saved) for word in unpack(data)]

    def _sound(self) -> audio.Sound:
        with self.store.read() as db:
            return self._ours(audio.find(db, self.sid))

    def _ours(self, sound: audio.Sound | None) -> audio.Sound:
        if sound is None or sound.holder != self.holder or self.stopping.is_set():
            raise _Lost
        return sound

    @contextmanager
    def _step(self) -> Iterator[tuple[Connection, SessionRow]]:
        locking = select(session).where(session.c.id == self.sid).with_for_update(key_share=True)
        with self.store.write() as db:
            held = db.execute(locking).one_or_none()
            if held is None:
                raise _Lost
            # Locked too, so that another worker's claim cannot land in the middle of this step.
            self._ours(audio.find(db, self.sid, lock=True))
            yield db, held
