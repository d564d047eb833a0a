"""Text with speaker labels: Otter, Rev, Meet, Zoom, Teams, research transcripts, verbatims."""

import re
from collections.abc import Sequence
from itertools import pairwise

from sessionlens_common.readers import margins, times
from sessionlens_common.readers.draft import Cue, Draft
from sessionlens_common.readers.labels import Line, mark_speakers

_MARKDOWN = re.compile(r"^#{1,6} |^((?:[-*] |\[[\d:.]{4,12}\] )?)\*\*([^*]{1,100})\*\*")
_LINE_NUMBER = re.compile(r"(\d{1,5})[.):]?(?:\s+|$)")


def read_text(text: str) -> Draft:
    lines = _lines(text)
    form, notes = mark_speakers(lines)
    if not any(line.speaker for line in lines):
        return Draft([Cue(None, line.raw) for line in lines])
    start = margins.first_spoken(lines)
    if start and times.LONE_STAMP.fullmatch(lines[start - 1].raw):
        start -= 1
    end = margins.past_spoken(lines, start)
    notes += margins.left_out(lines[:start], "before") + margins.left_out(lines[end:], "after")
    notes += margins.restarts(lines[start:end])
    body = _place_lone_stamps([line for line in lines[start:end] if not margins.is_furniture(line)])
    cues = []
    for line in body:
        if line.speaker:
            cues.append(Cue(line.speaker, line.text, *times.span(line.stamp)))
        else:
            cues.append(Cue(cues[-1].speaker if cues else None, line.text))
    stamp = next((line.stamp for line in body if line.stamp), "")
    zoom_captions = form == "[name] time" and bool(re.fullmatch(r"\d\d:\d\d:\d\d", stamp))
    times.count_from_first(cues, zoom_captions or "m" in stamp.lower())
    return Draft(cues, [line.raw for line in lines[:start]], notes)


def _lines(text: str) -> list[Line]:
    lines = []
    after_blank = True
    for number, typed in enumerate(text.splitlines(), 1):
        raw = typed.strip()
        if raw.startswith(("#", "*", "-", "[")):
            raw = _MARKDOWN.sub(r"\1\2", raw).strip()
        if raw:
            lines.append(Line(raw, number, after_blank))
        after_blank = not raw
    return _without_line_numbers(lines)


def _without_line_numbers(lines: list[Line]) -> list[Line]:
    """Research transcripts often number every line."""
    matches = [_LINE_NUMBER.match(line.raw) for line in lines]
    numbers = [int(match[1]) for match in matches if match]
    series = {n for a, b in pairwise(numbers) if b == a + 1 for n in (a, b)}
    if len(series) < 5 or sum(n in series for n in numbers) < len(lines) / 2:
        return lines
    for line, match in zip(lines, matches, strict=True):
        if match and int(match[1]) in series and not re.match(r"\d+:\d", line.raw):
            line.raw = line.raw[match.end() :]
    return [line for line in lines if line.raw]


def _place_lone_stamps(lines: Sequence[Line]) -> list[Line]:
    """A stamp on its own line times a turn if most turns have one; otherwise it is a marker."""
    lone = [not line.speaker and bool(times.LONE_STAMP.fullmatch(line.raw)) for line in lines]
    untimed = [index for index, line in enumerate(lines) if line.speaker and not line.stamp]
    timed_by_lone_stamps = False
    for step in (1, -1):
        beside = [
            index
            for index in untimed
            if 0 <= index + step < len(lines)
            and lone[index + step]
            and (step < 0 or not lines[index].text)
        ]
        if len(beside) > 0.8 * len(untimed):
            timed_by_lone_stamps = True
            for index in beside:
                lines[index].stamp = lines[index + step].raw
            break
    # "10:30" alone is an answer, or the end of a wrapped sentence.
    said = re.compile(r"[1-9]\d?:\d\d(?:\s?[ap]\.?m\.?)?", re.IGNORECASE)
    kept: list[Line] = []
    for line, is_lone in zip(lines, lone, strict=True):
        before = kept[-1].text if kept else "."
        unfinished = not before or not (line.opens_block or before.endswith((".", "?", "!")))
        if not is_lone or (unfinished and not timed_by_lone_stamps and said.fullmatch(line.raw)):
            kept.append(line)
    return kept
