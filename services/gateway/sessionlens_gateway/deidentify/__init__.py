"""Replaces names, places, dates and numbers in speech with placeholders such as [NAME]."""

from collections.abc import Collection, Sequence
from pathlib import Path

from sessionlens_gateway.deidentify.spans import Span, merge, replace

__all__ = ["Redactor", "Span", "fetch"]


def fetch(folder: Path) -> None:
    """Puts the name model in the folder. Uses no network if it is there already."""
    from sessionlens_gateway.deidentify import download

    download.fetch(folder)


class Redactor:
    """Works offline and remembers nothing between calls, so threads may share one."""

    def __init__(self, folder: Path) -> None:
        from sessionlens_gateway.deidentify.entities import CASED_VOCABULARY, EntityModel, home
        from sessionlens_gateway.deidentify.lexicon import Lexicon

        self._model = EntityModel(folder)
        self._lexicon = Lexicon(home(folder) / CASED_VOCABULARY)

    def redact(self, texts: Sequence[str], known: Collection[str] = ()) -> list[str]:
        """`texts` are one session's turns, in order. `known` are names, account names and
        references that the clinic has on record."""
        return list(map(replace, texts, self.find(texts, known), strict=True))

    def find(self, texts: Sequence[str], known: Collection[str] = ()) -> list[list[Span]]:
        """What `redact` replaces in each turn, in order and without overlaps."""
        from sessionlens_gateway.deidentify import names, patterns

        named = names.find(self._model.read(texts), known, self._lexicon)
        references = patterns.references(known)
        found = []
        for text, spans in zip(texts, named, strict=True):
            listed = [
                Span(*one.span(), "ID") for shape in references for one in shape.finditer(text)
            ]
            # Of two equal spans the first gives the kind, so a June who is a person stays one.
            found.append(
                merge(text, [*listed, *patterns.find(text), *spans, *patterns.months(text)])
            )
        return found
