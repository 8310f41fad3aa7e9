"""Names that a text gives a second name in brackets."""

from collections.abc import Iterator
from itertools import pairwise

from biosift.document import Document, Entity


def bracketed_names(document: Document, closers: str) -> Iterator[tuple[Entity, Entity]]:
    """Each entity with the one that opens a bracket after it, and is followed by one of the `closers`."""
    text = document.text
    for one, other in pairwise(sorted(document.entities, key=lambda entity: entity.start)):
        if text[one.end : other.start].strip() == "(" and text.startswith(tuple(closers), other.end):
            yield one, other
