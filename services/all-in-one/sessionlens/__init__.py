"""Turn-by-turn review of psychotherapy sessions."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sessionlens.api import (
        SessionResult,
        Transcript,
        Turn,
        TurnResult,
        UserError,
        analyze,
        iter_analyze,
    )

__all__ = [
    "SessionResult",
    "Transcript",
    "Turn",
    "TurnResult",
    "UserError",
    "analyze",
    "iter_analyze",
]


def __getattr__(name: str) -> Any:
    # On first use, so that `sessionlens --help` does not wait for the models' libraries.
    if name in __all__:
        from sessionlens import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
