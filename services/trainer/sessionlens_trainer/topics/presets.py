"""Looks up a preset of training settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from sessionlens_common.errors import UserError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def choose[Settings: DataclassInstance](
    presets: Mapping[str, Settings], name: str, **changes: object
) -> Settings:
    """A named preset, with those of the changes that are not None."""
    if name not in presets:
        raise UserError(f"there is no preset {name!r}: choose from {', '.join(presets)}")
    return replace(presets[name], **{k: v for k, v in changes.items() if v is not None})
