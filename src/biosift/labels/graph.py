"""A sentence's events as a graph of triggers and entities: what every kind of head learns and predicts."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from biosift.document import Document, Entity, Event, Trigger
from biosift.labels.sentence import Node, Sentence

Chances = dict[tuple[int, int], float]
"""Pairs of numbers, each with its probability."""


class Modality(NamedTuple):
    """Probabilities, which are 0 where they fall short of their thresholds."""

    negated: float = 0.0
    speculated: float = 0.0


class Edge(NamedTuple):
    """Node `dependent` fills a role of trigger `head`."""

    head: int
    dependent: int
    role: str
    score: float = 1.0


@dataclass(slots=True)
class Graph:
    nodes: list[Node]
    """The sentence's entities, then its triggers and secondary entities."""
    edges: list[Edge] = field(default_factory=list)
    together: Chances | None = None
    """Ascending pairs of edges that share an event. None leaves it to the splitting rules."""
    modality: dict[tuple[int, int], Modality] = field(default_factory=dict)
    """Of the events that hold a (head, dependent) pair. (head, head) stands for all of a trigger's events."""
    alone: Chances | None = None
    """The (head, dependent) pairs that are a whole event, and (head, head) for one with no argument. None is all."""


def count_triggers(documents: Iterable[Document]) -> Counter[str]:
    return Counter(span.text.lower() for document in documents for _, span in _anchored(document))


def _anchored(document: Document) -> Iterator[tuple[Event | Entity, Trigger | Entity]]:
    yield from ((event, event.trigger) for event in document.events)
    yield from ((entity, entity) for entity in document.entities if entity.secondary)


def gold_graphs(document: Document, sentences: Sequence[Sentence], triggers: Counter[str]) -> list[Graph]:
    """Each sentence's annotated events. A long trigger is anchored at the word that is most often a trigger alone."""
    ends = [sentence.spans[-1][1] for sentence in sentences]
    items: dict[int, list[tuple[Event | Entity, Trigger | Entity]]] = defaultdict(list)
    for item, span in _anchored(document):
        items[bisect_right(ends, span.start)].append((item, span))
    return [_gold_graph(items[number], sentence, triggers) for number, sentence in enumerate(sentences)]


def _gold_graph(
    items: Sequence[tuple[Event | Entity, Trigger | Entity]], sentence: Sentence, triggers: Counter[str]
) -> Graph:
    nodes = list(sentence.entities)
    index = {node.entity: i for i, node in enumerate(nodes)}
    anchored: dict[tuple[int, str], int] = {}
    for item, span in items:
        first, stop = sentence.locate(span.start, span.end)
        if first < stop:
            words = [word.lower() for word in sentence.words[first:stop]]
            anchor = first + words.index(max(words, key=lambda word: (triggers[word], len(word))))
            index[item.id] = anchored.setdefault((anchor, item.type), len(nodes))
            if index[item.id] == len(nodes):
                nodes.append(Node(item.type, first, stop, anchor))

    edges: dict[Edge, int] = {}
    together: set[tuple[int, int]] = set()
    modalities: dict[tuple[int, int], list[Event]] = defaultdict(list)
    alone: set[tuple[int, int]] = set()
    for event, _ in items:
        if isinstance(event, Event) and (head := index.get(event.id)) is not None:
            own = [Edge(head, index[a.ref], a.role) for a in event.arguments if index.get(a.ref, head) != head]
            together.update(combinations(sorted({edges.setdefault(edge, len(edges)) for edge in own}), 2))
            if len(own) == len(event.arguments) < 2:
                alone.add((head, own[0].dependent if own else head))
            for dependent in (head, *(edge.dependent for edge in own)):
                modalities[head, dependent].append(event)
    modality = {
        pair: Modality(float(all(e.negated for e in holders)), float(all(e.speculated for e in holders)))
        for pair, holders in modalities.items()
    }
    return Graph(nodes, list(edges), dict.fromkeys(together, 1.0), modality, dict.fromkeys(alone, 1.0))
