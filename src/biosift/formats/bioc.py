"""BioC's model of a document, which its XML and JSON share. docs/formats.md says how events fit into it."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import count, pairwise
from typing import Any

from msgspec import Struct

from biosift.document import Document, Entity, Event, Trigger

TRIGGER, EQUIVALENCE = "Trigger", "Equiv"
TYPED, MODEL = "biosift_json", "biosift_model"


class Location(Struct):
    offset: int
    length: int


class Annotation(Struct):
    id: str | int | None = None
    infons: dict[str, Any] = {}
    text: str | None = None
    locations: list[Location] = []


class Node(Struct):
    refid: str | int = ""
    role: str = ""


class Link(Struct):
    """What BioC calls a relation."""

    id: str | int | None = None
    infons: dict[str, Any] = {}
    nodes: list[Node] = []


class Passage(Struct):
    """Or a sentence."""

    offset: int = 0
    infons: dict[str, Any] = {}
    text: str | None = None
    sentences: list[Passage] = []
    annotations: list[Annotation] = []
    relations: list[Link] = []


class Record(Struct):
    id: str | int = ""
    infons: dict[str, Any] = {}
    passages: list[Passage] = []
    annotations: list[Annotation] = []
    relations: list[Link] = []


def to_bioc(document: Document) -> Record:
    passages = list(_passages(document))
    starts = [passage.offset for passage in passages]
    taken = {*(e.id for e in document.entities), *(e.id for e in document.events), *(r.id for r in document.relations)}
    fresh = (name for number in count(1) if (name := f"X{number}") not in taken)

    def annotate(name: str, span: Entity | Trigger, infons: dict[str, str]) -> str:
        parts = span.fragments or [(span.start, span.end)]
        text = " ".join(document.text[start:end] for start, end in parts)
        annotation = Annotation(name, infons, text, [Location(start, end - start) for start, end in parts])
        passages[max(0, bisect_right(starts, span.start) - 1)].annotations.append(annotation)
        return name

    for e in document.entities:
        own = {"identifier": e.concept, "assertion": e.assertion, "secondary": e.secondary or None}
        annotate(e.id, e, _infons(e, own))
    links = []
    triggers: dict[tuple[str, Trigger], str] = {}
    for event in document.events:
        if (key := (event.type, event.trigger)) not in triggers:
            infons = as_strings({"type": event.type, "trigger": True, "trigger_id": event.trigger.id})
            triggers[key] = annotate(next(fresh), event.trigger, infons)
        flags = {"negated": event.negated, "speculated": event.speculated}
        infons = _infons(event, flags | {f"of:{a.role}:{a.ref}": a.of for a in event.arguments})
        links.append(
            Link(event.id, infons, [Node(triggers[key], TRIGGER), *(Node(a.ref, a.role) for a in event.arguments)])
        )
    links += [Link(r.id, {"type": r.type}, [Node(a.ref, a.role) for a in r.arguments]) for r in document.relations]
    links += [Link(next(fresh), {"type": EQUIVALENCE}, [Node(r, "Member") for r in g]) for g in document.equivalences]
    typed = {key: value for key, value in document.meta.items() if not isinstance(value, str)}
    plain = {key: value for key, value in document.meta.items() if key not in typed}
    return Record(document.id, as_strings(plain | {TYPED: typed or None, MODEL: document.model}), passages, [], links)


def _infons(item: Entity | Event, own: Mapping[str, Any]) -> dict[str, str]:
    return item.attributes | as_strings({"type": item.type, "score": item.score, "note": item.note, **own})


def _passages(document: Document) -> Iterator[Passage]:
    """The sections, and whatever text lies between them other than the line ends that a reader puts back."""
    names = {(section.start, section.end): section.name for section in document.sections}
    edges = sorted({0, len(document.text), *(edge for span in names for edge in span)})
    for start, end in list(pairwise(edges)) or [(0, 0)]:
        if (start, end) in names or document.text[start:end].strip("\n") or end == len(document.text):
            yield Passage(start, as_strings({"type": names.get((start, end))}), document.text[start:end])


def as_strings(infons: Mapping[str, Any]) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in infons.items()
        if value is not None
    }
