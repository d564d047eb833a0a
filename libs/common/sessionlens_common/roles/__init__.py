"""Decides which of a session's two speakers is the therapist."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from sessionlens_common.errors import UserError
from sessionlens_common.roles.labels import spelled_role, stated_role
from sessionlens_common.roles.speech import CLEAR_LEAD, lead


def find_therapist(
    said: Mapping[str, Sequence[str]], asked_for: str | None = None
) -> tuple[str, list[str]]:
    """The therapist's label, given each label's turns, and notes on how that was decided."""
    one, other = said
    labelled = _by_labels(one, other)
    notes = []

    def decision(therapist: str, reason: str) -> tuple[str, list[str]]:
        client = other if therapist == one else one
        return therapist, [
            f"Read {therapist} as the therapist and {client} as the client, {reason}."
        ]

    if asked_for:
        if named := _by_name(asked_for, [one, other]):
            return decision(named, "as asked")
        if labelled is None:
            raise UserError(
                f'--therapist "{asked_for}" does not pick out one speaker; '
                f'give "{one}" or "{other}"'
            )
        notes.append(f'No speaker is called "{asked_for}", so the labels gave the roles.')

    ahead = lead(said[one], said[other])
    likelier = one if ahead > 0 else other
    if labelled:
        # T and C may be initials, and a typist may have swapped the labels.
        if likelier != labelled and abs(ahead) >= 3 * CLEAR_LEAD:
            notes.append(
                f"The labels make {labelled} the therapist, but {likelier} talks like one; "
                f'if they are wrong, give --therapist "{likelier}".'
            )
        return labelled, notes
    if abs(ahead) < CLEAR_LEAD:
        raise UserError(
            "it is too close to call who the therapist is; "
            f'give --therapist "{one}" or --therapist "{other}"'
        )
    return decision(likelier, "from what each says (--therapist overrides this)")


def _by_labels(one: str, other: str) -> str | None:
    for a, b in ((one, other), (other, one)):
        # Beside a name, a lone letter is as likely to be an initial; C may be the counsellor.
        if (stated_role(a), stated_role(b)) == ("therapist", "client"):
            return a
        if spelled_role(a) == "therapist" != spelled_role(b):
            return a
        if spelled_role(b) == "client" != spelled_role(a):
            return a
    return None


def _by_name(name: str, labels: Sequence[str]) -> str | None:
    """The one label that is this name, holds it, or is part of it."""

    def words(text: str) -> set[str]:
        unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        return set(re.findall(r"[^\W_]+", unaccented.casefold()))

    wanted = words(name)
    for fits in (wanted.__eq__, wanted.issubset, wanted.issuperset):
        found = [label for label in labels if fits(words(label))]
        if len(found) == 1:
            return found[0]
    return None
