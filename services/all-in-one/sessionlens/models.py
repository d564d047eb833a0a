"""Finds the model bundle to use."""

from pathlib import Path

from sessionlens_common.bundle import MANIFEST, Bundle
from sessionlens_common.catalog import Catalog
from sessionlens_common.errors import UserError

STARTER = Path(__file__).parent / "starter"


def open_bundle(path: Path | None) -> Bundle:
    """The bundle in a folder, or the starter bundle that ships with the package."""
    return Bundle.open(path or STARTER)


def open_catalog(current: Path | None, others: Path | None) -> Catalog:
    """`others` is a folder of bundles that sessions under way may still be pinned to."""
    if others and not others.is_dir():
        raise UserError(f"SESSIONLENS_OTHER_MODELS: {others} is not a folder")
    manifests = sorted(others.glob(f"[!.]*/{MANIFEST}")) if others else []
    return Catalog(open_bundle(current), [Bundle.open(file.parent) for file in manifests])
