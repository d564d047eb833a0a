"""The JSON file in the bundle's alliance part. The trainer writes it."""

from typing import Literal

from pydantic import BaseModel

from sessionlens_common.codes import Scale, Speaker

SPEC = "alliance.json"

Method = Literal["signals", "inventory"]
Weights = dict[Speaker, dict[Scale, dict[str, float]]]


class AllianceSpec(BaseModel):
    method: Method
    weights: Weights = {}  # signals: what each code's probability adds to each scale
