"""Events, counted as the official scorer of the BioNLP 2011 GENIA task counts them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from biosift.document import Document, Entity, Event, Offsets, Trigger
from biosift.scoring.counts import Counts, total

Matching = Literal["strict", "approximate-span", "approximate-recursive"]

SECONDARY_ROLES = ("Site", "CSite", "AtLoc", "ToLoc")
_STOPS = frozenset(" .!?,\"'")
_SIMPLE = ("Gene_expression", "Transcription", "Protein_catabolism", "Phosphorylation", "Localization")
GROUPS = {
    "Simple events": _SIMPLE,
    "Simple and binding": (*_SIMPLE, "Binding"),
    "Regulation events": ("Regulation", "Positive_regulation", "Negative_regulation"),
}


@dataclass(eq=False, slots=True)
class ScoredEvent:
    type: str
    trigger: Trigger
    arguments: tuple[tuple[Hashable, ScoredEvent | Entity | Offsets], ...]
    """A filler is an event, a secondary entity, or the offsets of any other entity."""
    modifiers: list[str]


def score_events(
    pairs: Iterable[tuple[Document, Document]], *, task: int = 1, matching: Matching = "approximate-recursive"
) -> dict[str, Counts]:
    """Counts by event type (for Task 3, by modifier) over (gold, predicted) documents."""
    counts: dict[str, Counts] = defaultdict(Counts)
    for gold, predicted in pairs:
        matcher = Matcher(gold, matching)
        sides: dict[str, tuple[list[ScoredEvent], list[ScoredEvent]]] = defaultdict(lambda: ([], []))
        for side, document in enumerate((gold, predicted)):
            for event in distinct_events(document, gold, secondary=task == 2):
                for label in event.modifiers if task == 3 else [event.type]:
                    sides[label][side].append(event)
        for label, (wanted, found) in sides.items():
            hits = [(g, p) for g in wanted for p in found if matcher.events(g, p, nested=task == 3)]
            gold_matched, predicted_matched = len({g for g, _ in hits}), len({p for _, p in hits})
            surplus = max(0, predicted_matched - gold_matched)
            counts[label] += Counts(len(wanted), gold_matched, len(found) - surplus, predicted_matched - surplus)
    return dict(counts)


def group_counts(counts: Mapping[str, Counts]) -> dict[str, Counts]:
    """GENIA's groups of types, for those that have a member in `counts`."""
    return {
        group: total(counts[kind] for kind in kinds if kind in counts)
        for group, kinds in GROUPS.items()
        if not counts.keys().isdisjoint(kinds)
    }


def distinct_events(document: Document, gold: Document, *, secondary: bool) -> list[ScoredEvent]:
    """The events, with equivalent entities replaced by their first, and those that are then alike merged."""
    spans = {entity.id: (entity.start, entity.end) for entity in gold.entities}
    same = {spans[ref]: spans[group[0]] for group in gold.equivalences for ref in group if ref in spans}
    entities = {entity.id: entity for entity in document.entities}
    spans = {entity.id: (entity.start, entity.end) for entity in document.entities}
    resolved: dict[str, ScoredEvent | Offsets] = {ref: same.get(span, span) for ref, span in spans.items()}
    distinct: dict[Hashable, ScoredEvent] = {}
    for event in document.inner_first():
        arguments = tuple(
            ((a.role, resolved.get(a.of or "")), entities.get(a.ref, resolved[a.ref]))
            if a.role in SECONDARY_ROLES
            else (a.role, resolved[a.ref])
            for a in event.arguments
            if secondary or a.role not in SECONDARY_ROLES
        )
        arguments = tuple(sorted(arguments, key=_order))
        key = event.type, event.trigger, tuple((role, getattr(filler, "id", filler)) for role, filler in arguments)
        resolved[event.id] = merged = distinct.setdefault(key, ScoredEvent(event.type, event.trigger, arguments, []))
        merged.modifiers += [name for name in _modifiers(event) if name not in merged.modifiers]
    return list(distinct.values())


def _modifiers(event: Event) -> list[str]:
    return ["Negation"] * event.negated + ["Speculation"] * event.speculated


def _order(argument: tuple[Hashable, ScoredEvent | Entity | Offsets]) -> tuple[str, Offsets]:
    """By role, then by place in the text. A site goes by the place of what it lies on."""
    role, filler = argument
    name, owner = role if isinstance(role, tuple) else (role, None)
    filler = owner or filler
    span = filler.trigger if isinstance(filler, ScoredEvent) else filler
    return str(name), span if isinstance(span, tuple) else (span.start, span.end)


class Matcher:
    def __init__(self, gold: Document, matching: Matching) -> None:
        self._text = gold.text
        self._matching = matching
        spans: list[Entity | Trigger] = [*gold.entities, *(event.trigger for event in gold.events)]
        self._annotated = {offset for span in spans for offset in range(span.start, span.end)}

    def events(self, gold: ScoredEvent, predicted: ScoredEvent, *, nested: bool) -> bool:
        if gold.type != predicted.type or not self.spans(gold.trigger, predicted.trigger):
            return False
        wanted, found = gold.arguments, predicted.arguments
        if nested and self._matching == "approximate-recursive":
            wanted, found = (tuple(a for a in side if a[0] == "Theme") for side in (wanted, found))
        return len(wanted) == len(found) and all(
            g[0] == p[0] and self.fillers(g[1], p[1]) for g, p in zip(wanted, found, strict=True)
        )

    def fillers(self, gold: ScoredEvent | Entity | Offsets, predicted: ScoredEvent | Entity | Offsets) -> bool:
        if isinstance(gold, ScoredEvent) and isinstance(predicted, ScoredEvent):
            return self.events(gold, predicted, nested=True)
        if isinstance(gold, Entity) and isinstance(predicted, Entity):
            return self.spans(gold, predicted)
        return gold == predicted

    def spans(self, gold: Entity | Trigger, predicted: Entity | Trigger) -> bool:
        if self._matching == "strict":
            return (gold.start, gold.end) == (predicted.start, predicted.end)
        # The gold span widens by one character a side, and then by as much of a word as no annotation covers.
        beyond = chain(range(predicted.start, gold.start - 1), range(gold.end + 1, predicted.end))
        return not any(offset in self._annotated or self._text[offset] in _STOPS for offset in beyond)
