"""Events as scored pairs: triggers by word, roles by (trigger, argument), and events by pairs of arguments.

A scorer's input is a table with one row a pair: the two words, two kinds, the sentence's first and last word, and the
number of entities between. Words are counted through all of a batch's sentences.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from biosift.labels.graph import Graph
from biosift.labels.sentence import Floats, Integers, Node, Sentence
from biosift.schema import Schema

COLUMNS = 7
_REACH = 100  # words from a trigger to its furthest argument, which keeps the work linear in a sentence's length
_EXTENT = 4  # words that a trigger may stretch on each side of its anchor


class Pairs:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.anchored = schema.anchored
        self.roles = schema.roles
        self.kinds = {kind: i for i, kind in enumerate(schema.types)}
        self.allowed = np.array(
            [[[schema.allows(a, role, b) for role in self.roles] for b in self.kinds] for a in self.kinds], dtype=bool
        )
        self.linkable = {pair for pair in product(self.kinds, repeat=2) if self._any_role(*pair)}

    def _any_role(self, head: str, dependent: str) -> bool:
        return any(self.schema.allows(head, role, dependent) for role in self.roles)

    def encode_triggers(self, graph: Graph, length: int) -> Floats:
        """A column for each type of event or site, set at anchors, and a last one set at their other words."""
        targets = np.zeros((length, len(self.anchored) + 1), dtype=np.float32)
        for node in graph.nodes:
            if node.entity is None:
                targets[node.first : node.anchor, -1] = targets[node.anchor + 1 : node.stop, -1] = 1
                targets[node.anchor, self.anchored.index(node.type)] = node.score
        return targets

    def decode_triggers(self, scores: Floats, threshold: float) -> list[Node]:
        triggers: list[Node] = []
        for anchor, kind in np.argwhere(scores[:, :-1] >= threshold).tolist():
            first, stop = anchor, anchor + 1
            while first > max(0, anchor - _EXTENT) and scores[first - 1, -1] > 0.5:
                first -= 1
            while stop < min(len(scores), anchor + 1 + _EXTENT) and scores[stop, -1] > 0.5:
                stop += 1
            triggers.append(Node(self.anchored[kind], first, stop, anchor, float(scores[anchor, kind])))
        # Two anchors of one type within one extent are two guesses at the same trigger.
        kept: list[Node] = []
        taken: set[tuple[str, int]] = set()
        for node in sorted(triggers, key=lambda node: -node.score):
            if (node.type, node.anchor) not in taken:
                kept.append(node)
                taken.update((node.type, word) for word in range(node.first, node.stop))
        return sorted(kept, key=lambda node: (node.anchor, node.type))

    def candidates(self, nodes: Sequence[Node]) -> list[tuple[int, int]]:
        """Each trigger with itself, for its modality, and with each node in reach that could be its argument."""
        order = sorted(range(len(nodes)), key=lambda i: nodes[i].anchor)
        anchors = [nodes[i].anchor for i in order]
        return [
            (head, i)
            for head, node in enumerate(nodes)
            if node.type in self.schema.events and node.entity is None
            for i in order[bisect_left(anchors, node.anchor - _REACH) : bisect_right(anchors, node.anchor + _REACH)]
            if i == head or (node.type, nodes[i].type) in self.linkable
        ]

    def siblings(self, graph: Graph) -> list[tuple[int, int]]:
        """The pairs of edges that the schema would let share an event."""
        by_head = defaultdict(list)
        for number, edge in enumerate(graph.edges):
            by_head[edge.head].append(number)
        return [
            (a, b)
            for head, numbers in by_head.items()
            for a, b in combinations(numbers, 2)
            if (role := graph.edges[a].role) != graph.edges[b].role
            or self.schema.events[graph.nodes[head].type][role].most != 1
        ]

    def table(self, sentence: Sentence, offset: int, pairs: Sequence[tuple[Node, Node]]) -> list[tuple[int, ...]]:
        """The scorer's rows for a sentence whose first word is number `offset`."""
        anchors = [node.anchor for node in sentence.entities]
        last = offset + len(sentence.words) - 1
        rows: list[tuple[int, ...]] = []
        for a, b in pairs:
            left, right = (a.anchor, b.anchor) if a.anchor < b.anchor else (b.anchor, a.anchor)
            between = max(0, bisect_left(anchors, right) - bisect_right(anchors, left))
            kinds = self.kinds[a.type], self.kinds[b.type]
            rows.append((offset + a.anchor, offset + b.anchor, *kinds, offset, last, between))
        return rows


class PairBatch:
    """The candidate pairs of several sentences, laid out as the scorers take them."""

    def __init__(self, pairs: Pairs, sentences: Sequence[Sentence], offsets: Sequence[int], graphs: Sequence[Graph]):
        self._pairs = pairs
        self._items = list(zip(sentences, offsets, graphs, strict=True))
        self.keys: list[tuple[int, int, int]] = []
        """The sentence, head and dependent of each row of `table`."""
        rows = []
        for number, (sentence, offset, graph) in enumerate(self._items):
            found = pairs.candidates(graph.nodes)
            self.keys += [(number, *pair) for pair in found]
            rows += pairs.table(sentence, offset, [(graph.nodes[a], graph.nodes[b]) for a, b in found])
        self.table = np.array(rows, dtype=np.int64).reshape(-1, COLUMNS)
        self.allowed = pairs.allowed[self.table[:, 2], self.table[:, 3]]
        self.allowed[[head == dependent for _, head, dependent in self.keys]] = False

    def siblings(self) -> tuple[list[tuple[int, int, int]], Integers]:
        """For the graphs' edges as they are now: the sentence and two edges of each row, and the rows.

        A row is the pair of arguments, in text order, then the two edges' rows in `table`.
        """
        position = {key: row for row, key in enumerate(self.keys)}
        keys, rows, links = [], [], []
        for number, (sentence, offset, graph) in enumerate(self._items):
            arguments = []
            for pair in self._pairs.siblings(graph):
                a, b = sorted((graph.edges[e] for e in pair), key=lambda edge: graph.nodes[edge.dependent].anchor)
                link = position.get((number, a.head, a.dependent)), position.get((number, b.head, b.dependent))
                if None not in link:
                    keys.append((number, *pair))
                    links.append(link)
                    arguments.append((graph.nodes[a.dependent], graph.nodes[b.dependent]))
            rows += self._pairs.table(sentence, offset, arguments)
        joined = [row + link for row, link in zip(rows, links, strict=True)]
        return keys, np.array(joined, dtype=np.int64).reshape(-1, COLUMNS + 2)
