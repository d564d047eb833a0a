"""Writes cues of (speaker, text, seconds) as each kind of tool does."""

import csv
import html
import io
import json
from datetime import timedelta

from tests.readers.support import clock, docx, paragraph, xlsx


def vtt(cues):
    return "WEBVTT\n\n" + "".join(
        f"{clock(at)} --> {clock(at + 1)}\n<v {who}>{html.escape(text)}</v>\n\n"
        for who, text, at in cues
    )


def srt(cues):
    return "".join(
        f"{n}\r\n{clock(at, ',')} --> {clock(at + 1, ',')}\r\n{who}: {text}\r\n\r\n"
        for n, (who, text, at) in enumerate(cues, 1)
    )


def typed(cues):
    return "".join(f"[{clock(at)}] {who}: {text}\n" for who, text, at in cues)


def otter(cues):
    return "".join(f"{who}  {clock(at)}  \n{text}\n\n" for who, text, at in cues)


def word(cues):
    return docx(paragraph(f"\n{who}   {clock(at)}\n{text}") for who, text, at in cues)


def word_table(cues):
    def row(cells):
        return "<w:tr>" + "".join(f"<w:tc>{paragraph(str(c))}</w:tc>" for c in cells) + "</w:tr>"

    return docx(["<w:tbl>", *map(row, [("Speaker", "Text", "Time"), *cues]), "</w:tbl>"])


def delimited(delimiter):
    def write(cues):
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter).writerows([("Speaker", "Text", "Start"), *cues])
        return out.getvalue()

    return write


def excel(cues):
    rows = [(who, text, timedelta(seconds=at)) for who, text, at in cues]
    return xlsx(Session=[("Speaker", "Text", "Time"), *rows])


def whisperx(cues):
    segments = [{"start": at, "text": f" {text}", "speaker": who} for who, text, at in cues]
    return json.dumps({"segments": segments})


def amazon(cues):
    segments = [{"start_time": str(at), "speaker_label": who} for who, _, at in cues]
    items = []
    for _, text, at in cues:
        for n, content in enumerate(text[:-1].split()):
            items.append({"start_time": str(at + n / 50), "alternatives": [{"content": content}]})
        items.append({"type": "punctuation", "alternatives": [{"content": text[-1]}]})
    return json.dumps({"results": {"items": items, "speaker_labels": {"segments": segments}}})


WRITERS = {
    "a.vtt": vtt,
    "a.srt": srt,
    "typed.txt": typed,
    "otter.txt": otter,
    "teams.docx": word,
    "table.docx": word_table,
    "commas.csv": delimited(","),
    "semicolons.csv": delimited(";"),
    "tabs.txt": delimited("\t"),
    "a.xlsx": excel,
    "whisperx.json": whisperx,
    "amazon.json": amazon,
}
