"""Deleting what a clinic has set a period for, and sound that was never finished."""

from sqlalchemy import select

from sessionlens_common.settings import Settings
from sessionlens_common.store import Store, audio, erasure, recording
from sessionlens_common.store.tables import client, session, sound
from sessionlens_gateway import audit
from sessionlens_gateway.view import OVER_AFTER, WHEN

DAY = 86_400
_AT_ONCE = 200


def enforce(settings: Settings, store: Store) -> None:
    now = store.now()
    _give_up_on_abandoned(store, now)
    free = select(session.c.client_id, session.c.id).join_from(session, client)
    free = free.where(~client.c.legal_hold).with_for_update(key_share=True).limit(_AT_ONCE)
    if settings.audio_days:
        old = free.join(sound).where(sound.c.kept, now - settings.audio_days * DAY > WHEN)
        with store.write() as db:
            expired = [(row[0], row[1]) for row in db.execute(old)]
            audio.forget(db, [sid for _, sid in expired])
        if expired:
            audit.record(store, None, "deletion", "retention of audio", 204, expired)
            store.scrub()
    if settings.text_days:
        with store.write() as db:
            old = free.where(now - settings.text_days * DAY > WHEN)
            expired = [(row[0], row[1]) for row in db.execute(old)]
            names = [name for _, sid in expired for name in erasure.erase_session(db, sid)]
        if expired:
            audit.record(store, None, "deletion", "retention of text", 204, expired)
            erasure.Ledger(settings.data).write(names)
            store.scrub(rebuild=len(expired) < _AT_ONCE)


def _give_up_on_abandoned(store: Store, now: float) -> None:
    silent = select(sound.c.session_id).where(
        sound.c.state.in_(audio.UNFINISHED),
        ~sound.c.complete,
        sound.c.received_at < now - OVER_AFTER,
    )
    with store.read() as db:
        abandoned = db.scalars(silent).all()
    for sid in abandoned:
        with store.write() as db:
            if recording.lock(db, sid).audio == "live":
                audio.change(db, sid, complete=True)
            else:
                audio.close(db, sid, now, "the upload was never finished")
        store.scrub()
