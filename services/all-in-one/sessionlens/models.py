"""Finds the model bundle to use."""

from pathlib import Path

from sessionlens_common.bundle import Bundle

STARTER = Path(__file__).parent / "starter"


def open_bundle(path: Path | None) -> Bundle:
    """The bundle in a folder, or the starter bundle that ships with the package."""
    return Bundle.open(path or STARTER)
