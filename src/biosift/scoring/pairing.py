"""Matches predicted documents to gold ones by their ids."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from biosift.document import Document
from biosift.errors import BiosiftWarning, InputError

Pair = tuple[Document, Document]


def by_id(documents: Iterable[Document], source: Path) -> dict[str, Document]:
    found: dict[str, Document] = {}
    for document in documents:
        if found.setdefault(document.id, document) is not document:
            raise InputError(f"{source} has two documents with the id {document.id}")
    return found


def pair_up(wanted: dict[str, Document], found: dict[str, Document]) -> list[Pair]:
    if wanted.keys().isdisjoint(found):
        raise InputError(f"no predicted document has a gold document's id, such as {next(iter(wanted))}")
    for names, fate in (
        (wanted.keys() - found.keys(), "gold documents with no prediction, which count as missed"),
        (found.keys() - wanted.keys(), "predicted documents with no gold, which are left out"),
    ):
        if names:
            some = ", ".join(sorted(names)[:5]) + ", ..." * (len(names) > 5)
            warnings.warn(f"{fate}: {len(names)} ({some})", BiosiftWarning, stacklevel=2)
    pairs = [(document, found.get(name, Document(text=document.text))) for name, document in wanted.items()]
    for one, other in pairs:
        if one.text.rstrip() != other.text.rstrip():
            raise InputError(f"{one.id}: the gold and the predicted text differ, so their offsets can't be compared")
    return pairs
