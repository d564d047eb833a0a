"""Opening and closing accounts, and who answers for whom."""

from datetime import UTC, datetime

from sqlalchemy import Connection, Table, case, delete, exists, func, select, update

from sessionlens_common.errors import Conflict, UserError
from sessionlens_common.store import Store, upsert
from sessionlens_common.store.tables import account, client, oversight, supervision, token
from sessionlens_gateway.access import CLINICIANS
from sessionlens_gateway.credentials import hash_password
from sessionlens_gateway.schemas import NewAccount, Role


def create(store: Store, new: NewAccount) -> None:
    if (new.password is None) != (new.role == "service"):
        raise UserError("a person's account needs a password, and a service's has none")
    hashed = None if new.password is None else hash_password(new.password.get_secret_value())
    with store.write() as db:
        if db.scalar(select(exists().where(func.lower(account.c.name) == func.lower(new.name)))):
            raise Conflict("an account has that name already")
        known = new.model_dump(include={"name", "role", "email"})
        db.execute(account.insert().values(**known, password_hash=hashed))


def require_open(db: Connection, name: str, *roles: Role) -> Role:
    """Also holds the account open until the transaction ends, so nothing is left with a leaver."""
    query = select(account.c.role).where(account.c.name == name, account.c.closed_at.is_(None))
    role: Role | None = db.scalar(query.with_for_update(read=True))
    if role is None or (roles and role not in roles):
        raise UserError(f"no open {' or '.join(roles) or 'such'} account has that name")
    return role


def close(db: Connection, name: str, successor: str | None, now: float) -> None:
    """Open flags follow their client, so handing over clients and supervisees hands them over."""
    role = require_open(db, name)
    db.execute(update(account).where(account.c.name == name).values(closed_at=now))
    db.execute(delete(token).where(token.c.account == name))
    peers = (account.c.role == role, account.c.closed_at.is_(None))
    if role == "administrator" and not db.scalar(select(exists().where(*peers))):
        raise Conflict("the last administrator's account cannot be closed")

    def heir(*roles: Role) -> str:
        if successor is None:
            raise Conflict("this account has clients or supervisees: name a successor")
        require_open(db, successor, *roles)
        return successor

    theirs = client.c.therapist == name
    if db.scalar(select(exists().where(theirs))):
        db.execute(update(client).where(theirs).values(therapist=heir(*CLINICIANS)))
    for table in (supervision, oversight):
        ended = delete(table).where(table.c.supervisor == name).returning(table)
        for duty in db.execute(ended).mappings().all():
            if duty["until"] is None or duty["until"] > now:
                _inherit(db, table, {**duty, "supervisor": heir("supervisor")})


def assign(db: Connection, table: Table, until: datetime | None, **who: str) -> None:
    """Make somebody a supervisor of a therapist or of a client, for good or as cover."""
    require_open(db, who["supervisor"], "supervisor")
    lapse = {"until": seconds(until)}
    insert = upsert(db.dialect.name, table).values(who | lapse)
    db.execute(insert.on_conflict_do_update(table.primary_key, set_=lapse))


def seconds(moment: datetime | None) -> float | None:
    """A time without an offset is taken as UTC, so that its date reads back the same."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None


def _inherit(db: Connection, table: Table, duty: dict[str, object]) -> None:
    """Where the successor has the same duty already, the longer of the two stands."""
    insert = upsert(db.dialect.name, table).values(duty)
    held, given = table.c.until, insert.excluded.until
    longer = case((held > given, held), (held <= given, given), else_=None)
    db.execute(insert.on_conflict_do_update(table.primary_key, set_={"until": longer}))
