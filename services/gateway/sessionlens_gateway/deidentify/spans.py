"""Stretches of a turn to hide, and their replacement."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    kind: str  # the placeholder, without its brackets


def merge(text: str, spans: Iterable[Span]) -> list[Span]:
    """Joins overlaps, and neighbours of one kind: "Tess Okafor" is one [NAME]."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        last = merged[-1] if merged else None
        if last and (
            span.start < last.end
            or (span.kind == last.kind and text[last.end : span.start] in ("", " ", "-"))
        ):
            merged[-1] = last._replace(end=max(last.end, span.end))
        else:
            merged.append(span)
    return merged


def replace(text: str, spans: Iterable[Span]) -> str:
    pieces, at = [], 0
    for span in spans:
        pieces += [text[at : span.start], f"[{span.kind}]"]
        at = span.end
    return "".join([*pieces, text[at:]])
