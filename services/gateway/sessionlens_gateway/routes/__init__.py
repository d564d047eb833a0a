"""The HTTP routes. Each names, in its signature, the roles that may call it."""

from sessionlens_gateway.routes import (
    clients,
    erasure,
    exports,
    flags,
    logins,
    models,
    notes,
    operations,
    people,
    queue,
    recordings,
    review,
    search,
    sessions,
    team,
    trail,
)

ROUTERS = [
    module.router
    for module in (
        *(sessions, recordings, review, flags, notes, queue, search, team, models),
        *(clients, erasure, exports, trail, logins, people, operations),
    )
]
