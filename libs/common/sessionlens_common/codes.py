"""The codebook: every code, who it applies to, and its name in plain words."""

from collections.abc import Collection
from typing import Literal, get_args

Speaker = Literal["therapist", "client"]
Scale = Literal["task", "bond", "goal"]

SPEAKERS: tuple[Speaker, ...] = get_args(Speaker)
SCALES: tuple[Scale, ...] = get_args(Scale)

INTERVENTIONS = {
    "PD": "psychodynamic",
    "PE": "process-experiential",
    "IP": "interpersonal",
    "PC": "person-centered",
    "CF": "common factors",
    "BT": "behavioral",
    "CT": "cognitive",
    "DBT": "dialectical-behavioral",
    "CB": "agenda or homework",
}
SIGNALS = {
    "T+": "agrees on the task",
    "T-": "strain over the task",
    "B+": "warmth or trust",
    "B-": "strain in the bond",
    "G+": "shared goal",
    "G-": "strain over the goal",
}
RUPTURES = {"W": "withdrawal", "X": "confrontation"}
RISK = "R"

NAMES = INTERVENTIONS | SIGNALS | RUPTURES | {RISK: "risk language"}
CODES = tuple(NAMES)
APPLIES_TO: dict[Speaker, tuple[str, ...]] = {
    "therapist": (*INTERVENTIONS, *SIGNALS),
    "client": (*SIGNALS, *RUPTURES, RISK),
}

NO_CODE = "no-code"
# The last three overlap, because the MULTI counts some items towards several approaches.
SUBSCALES = {
    "psychodynamic": {"PD"},
    "process-experiential": {"PE"},
    "interpersonal": {"IP"},
    "person-centered": {"PC"},
    "common-factors": {"CF"},
    "behavioral": {"BT", "CB"},
    "cognitive": {"CT", "CB"},
    "dialectical-behavioral": {"DBT", "BT", "CB"},
}


def subscales(codes: Collection[str]) -> list[str]:
    """The MULTI subscales that a therapist turn's codes count towards, or No Code."""
    found = [name for name, members in SUBSCALES.items() if not members.isdisjoint(codes)]
    return found or [NO_CODE]
