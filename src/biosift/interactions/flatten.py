"""One document's nested events as findings: who does what to whom."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain, combinations, islice, product
from operator import attrgetter
from typing import NamedTuple

from biosift.document import Document, Entity, Event, Offsets
from biosift.interactions.cues import Wording, belies, names_a_loss
from biosift.text.sentences import sentence_bounds

BINDING, ACTIVITY = "binding", "activity"
MODIFICATIONS = ("phosphorylation", "acetylation", "methylation", "ubiquitination", "glycosylation", "hydroxylation")
AMOUNTS = ("expression", "transcription", "translation", "synthesis", "degradation")

_REGULATIONS = {"positive_regulation": 1, "activation": 1, "catalysis": 1, "regulation": 0}
_REGULATIONS |= {"negative_regulation": -1, "inactivation": -1}
# The mechanism that an event on an entity stands for, and whether more of the event means more of that, or less.
_MECHANISMS = {
    "gene_expression": ("expression", 1),
    "conversion": ("conversion", -1),
    "pathway": (ACTIVITY, 1),
    "transport": ("localization", 1),
    "binding": ("complex formation", 1),
    "dissociation": ("complex formation", -1),
    "dna_demethylation": ("dna methylation", -1),
    **dict.fromkeys(("protein_catabolism", "catabolism", "degradation"), ("degradation", -1)),
    **{f"de{name}": (name, -1) for name in MODIFICATIONS},
}
# As causes, these stand for their entity. A modified or mutated protein may be more active or less.
_TELLING = (ACTIVITY, *AMOUNTS, "localization", "complex formation")
_start = attrgetter("start")
_MOST_PATHS = 64  # from one argument: events that share their arguments can branch exponentially


class Finding(NamedTuple):
    source: Entity
    target: Entity
    sign: int
    """1, -1, or 0 for none."""
    mechanism: str
    inferred: bool
    """Whether the sign is reversed from what the loss of the source does."""
    direct: bool
    """Whether the source is itself the cause, unperturbed."""
    negated: bool
    speculated: bool
    score: float
    sentence: Offsets


class _Path(NamedTuple):
    """From an argument down to an entity."""

    entity: Entity
    sign: int = 1
    mechanism: str = ACTIVITY
    events: tuple[Event, ...] = ()


def flatten(document: Document) -> list[Finding]:
    return list(chain.from_iterable(map(_Flattener(document), document.events))) if document.events else []


class _Flattener:
    def __init__(self, document: Document) -> None:
        self._text = document.text
        self._items: dict[str, Entity | Event] = {entity.id: entity for entity in document.entities}
        self._items |= {event.id: event for event in document.events}
        self._entities = sorted((e for e in document.entities if not e.secondary), key=_start)
        self._bounds = [(span.start, span.end) for span in document.sentences] or sentence_bounds(document)
        self._wordings: dict[Offsets, Wording] = {}
        self._opposed = {
            (theme.ref, cause.ref)
            for event in document.events
            if _REGULATIONS.get(event.type.lower()) == -1
            for theme, cause in product(event.arguments, repeat=2)
            if (theme.role, cause.role) == ("Theme", "Cause")
        }
        self._paths: dict[tuple[str, bool], list[_Path]] = {}

    def __call__(self, event: Event) -> Iterator[Finding]:
        if event.type.lower() == BINDING:
            partners = [path for path in self._fillers(event, "Theme") if not path.events]
            for one, other in combinations(partners, 2):
                yield self._finding(one, other._replace(sign=0, mechanism=BINDING, events=(event,)))
        causes = self._fillers(event, "Cause", causing=True) or self._lost_subject(event)
        for cause, effect in product(causes, self._down(event, causing=False) if causes else ()):
            # In "A blocks the induction of B", a model may also give the induction to A.
            if cause.events or (event.id, cause.entity.id) not in self._opposed:
                yield self._finding(cause, effect)

    def _lost_subject(self, event: Event) -> list[_Path]:
        at = event.trigger.start
        if event.type.lower() not in _REGULATIONS or not (before := bisect_left(self._entities, at, key=_start)):
            return []
        mention = self._entities[before - 1]
        if at - mention.end > 40 or not names_a_loss(self._text[max(0, mention.start - 60) : at]):
            return []
        if self._sentence([mention.start]) != (sentence := self._sentence([at])):
            return []
        return [_Path(mention)] * self._wording(sentence).is_lost_subject(mention, event.trigger)

    def _fillers(self, event: Event, role: str, *, causing: bool = False) -> list[_Path]:
        items = (self._items.get(argument.ref) for argument in event.arguments if argument.role == role)
        return list(islice((path for item in items if item for path in self._down(item, causing=causing)), _MOST_PATHS))

    def _down(self, item: Entity | Event, *, causing: bool) -> list[_Path]:
        if isinstance(item, Entity):
            return [] if item.secondary else [_Path(item)]
        if (item.id, causing) not in self._paths:
            self._paths[item.id, causing] = [p._replace(events=(item, *p.events)) for p in self._below(item, causing)]
        return self._paths[item.id, causing]

    def _below(self, event: Event, causing: bool) -> list[_Path]:
        kind = event.type.lower()
        if causing and (treatments := self._fillers(event, "Instrument", causing=True)):
            return treatments
        themes = self._fillers(event, "Theme", causing=causing) or self._fillers(event, "Participant", causing=causing)
        if kind in _REGULATIONS:
            sign = 0 if belies(event.trigger, _REGULATIONS[kind]) else _REGULATIONS[kind]
            return [path._replace(sign=path.sign * sign) for path in themes]
        mechanism, sign = _MECHANISMS.get(kind, (kind.replace("_", " "), 1))
        sign *= not causing or mechanism in _TELLING
        products = [path._replace(mechanism="synthesis") for path in self._fillers(event, "Product", causing=causing)]
        return [path._replace(sign=path.sign * sign, mechanism=mechanism) for path in themes] + products

    def _finding(self, cause: _Path, effect: _Path) -> Finding:
        events, ends = cause.events + effect.events, (cause.entity, effect.entity)
        triggers = [event.trigger for event in effect.events]
        sentence = self._sentence([*(e.start for e in ends), *(e.end - 1 for e in ends), triggers[0].start])
        wording = self._wording(sentence)
        sign, said = cause.sign, wording.perturbation(cause.entity, triggers)
        if said == -1:
            # "Expression of X siRNA" and "knockdown of X" both take X away, but "loss of X silencing" is unclear.
            reversals = sum(_REGULATIONS.get(event.type.lower()) == -1 for event in cause.events)
            sign = -1 if reversals < 2 else 0
        elif said == 0 and sign == 1:
            sign = 0
        sign *= not wording.clouds(triggers[0], *ends)
        return Finding(
            *ends,
            sign * effect.sign,
            effect.mechanism,
            inferred=sign == -1 and effect.sign != 0,
            direct=not cause.events and said == 1,
            negated=any(event.negated for event in events) or wording.denies(triggers[0], ends),
            speculated=any(event.speculated for event in events) or wording.hedges(triggers[0]),
            score=min((event.score for event in events if event.score is not None), default=1.0),
            sentence=sentence,
        )

    def _sentence(self, places: list[int]) -> Offsets:
        """Those around all the places, should an argument lie in another."""
        first, last = (max(0, bisect_right(self._bounds, (at + 1,)) - 1) for at in (min(places), max(places)))
        spans = [*self._bounds[first : last + 1], (min(places), max(places) + 1)]
        return min(start for start, _ in spans), max(end for _, end in spans)

    def _wording(self, sentence: Offsets) -> Wording:
        if sentence not in self._wordings:
            first, stop = (bisect_left(self._entities, at, key=_start) for at in sentence)
            self._wordings[sentence] = Wording(self._text, sentence, self._entities[first:stop])
        return self._wordings[sentence]
