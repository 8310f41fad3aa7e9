"""What the pair heads should answer, as arrays."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from biosift.labels.graph import Graph, Modality
from biosift.labels.pairs import COLUMNS, PairBatch, Pairs
from biosift.labels.sentence import Floats, Integers, Sentence
from biosift.training.examples import Example

_FALSE_TRIGGER = 0.15  # a wrong trigger this likely is trained on, with no arguments
_MOST_FALSE = 4
_WORDS = [0, 1, 4, 5]  # the columns of a scorer's table that count words


class Targets(NamedTuple):
    triggers: Floats
    pairs: Integers
    answers: Floats
    """For each pair its roles, its modality and, where the schema allows it, whether it is an event alone."""
    weights: Floats
    siblings: Integers
    together: Floats
    """For each pair of siblings, the answer and its weight."""


class PairTargets:
    def __init__(self, coding: Pairs) -> None:
        self._coding = coding

    def __call__(self, batch: Sequence[Example], guesses: Floats, width: int) -> Targets:
        """`guesses` has the trigger scores of each word. The tables count `width` words a sentence."""
        scores = np.split(guesses, list(accumulate(len(example.sentence.words) for example in batch[:-1])))
        parts = [self._work_out(e.sentence, e.graph, own) for e, own in zip(batch, scores, strict=True)]
        joined = Targets(*map(np.concatenate, zip(*parts, strict=True)))
        pairs, siblings = [len(part.pairs) for part in parts], [len(part.siblings) for part in parts]
        for table, counts in (joined.pairs, pairs), (joined.siblings, siblings):
            table[:, _WORDS] += np.repeat(np.arange(len(parts)) * width, counts)[:, None]
        joined.siblings[:, COLUMNS:] += np.repeat(np.cumsum(pairs) - pairs, siblings)[:, None]
        return joined

    def _with_false_triggers(self, graph: Graph, scores: Floats) -> Graph:
        right = {(node.type, word) for node in graph.nodes for word in range(node.first, node.stop)}
        found = self._coding.decode_triggers(scores, _FALSE_TRIGGER)
        false = sorted((node for node in found if (node.type, node.anchor) not in right), key=lambda node: -node.score)
        return replace(graph, nodes=graph.nodes + false[:_MOST_FALSE])

    def _work_out(self, sentence: Sentence, graph: Graph, guesses: Floats) -> Targets:
        """Annotations are certain. A teacher's graph has probabilities, which are both answers and weights."""
        triggers = self._coding.encode_triggers(graph, len(sentence.words))
        graph = self._with_false_triggers(graph, guesses)
        rows, roles = PairBatch(self._coding, [sentence], [0], [graph]), self._coding.roles
        edges = {edge[:3]: edge.score for edge in graph.edges}
        answers, weights = [], []
        for (_, a, b), allowed in zip(rows.keys, rows.allowed.tolist(), strict=True):
            chances, mark = [edges.get((a, b, role), 0.0) for role in roles], graph.modality.get((a, b))
            linked = max(chances, default=0.0)
            known = 0.0 if mark is None else linked + graph.nodes[a].score * (a == b)
            answers.append([*chances, *(mark or Modality()), (graph.alone or {}).get((a, b), 0.0)])
            weights.append([*allowed, known, known, linked + (a == b)])

        keys, siblings = rows.siblings()
        both = [graph.edges[a].score * graph.edges[b].score for _, a, b in keys]
        counts: dict[int, float] = defaultdict(float)
        for (_, a, _), chance in zip(keys, both, strict=True):
            counts[graph.edges[a].head] += chance
        # A trigger with many arguments has pairs by the square, which must not drown the other losses.
        together = [
            [(graph.together or {}).get((a, b), 0.0), chance * max(1, counts[graph.edges[a].head]) ** -0.5]
            for (_, a, b), chance in zip(keys, both, strict=True)
        ]
        every = len(roles) + len(Modality._fields) + 1
        kept = every - self._coding.schema.needs_entities
        return Targets(
            triggers,
            rows.table,
            _floats(answers, every)[:, :kept],
            _floats(weights, every)[:, :kept],
            siblings,
            _floats(together, 2),
        )


def _floats(rows: list[list[float]], width: int) -> Floats:
    return np.array(rows, dtype=np.float32).reshape(-1, width)
