"""A sentence as a model sees it: words, with the known entities placed among them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biosift.document import Entity, Offsets
from biosift.text.sentences import merge_spans
from biosift.text.tokens import spell, split_tokens

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class Node(NamedTuple):
    """An entity or a trigger over the words `first:stop`. The word at `anchor` stands for it."""

    type: str
    first: int
    stop: int
    anchor: int
    score: float = 1.0
    entity: str | None = None


@dataclass(slots=True)
class Sentence:
    spans: list[Offsets]
    words: list[str]
    entities: list[Node] = field(default_factory=list)
    context: Floats | None = None
    """A vector for each word from character language models, where a stage has them."""

    def part(self, first: int, stop: int) -> Sentence:
        """Some of the words, as an encoder takes them: without the entities."""
        context = None if self.context is None else self.context[first:stop]
        return Sentence(self.spans[first:stop], self.words[first:stop], context=context)

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """The words that characters `start:end` touch."""
        return bisect_right(self.spans, start, key=lambda span: span[1]), bisect_left(self.spans, (end,))

    def offsets(self, node: Node) -> Offsets:
        return self.spans[node.first][0], self.spans[node.stop - 1][1]


def mask_word(entity_type: str) -> str:
    return f"[{entity_type}]"


def build_sentences(
    text: str, bounds: Sequence[Offsets], entities: Sequence[Entity], *, mask: bool, need_entity: bool = False
) -> list[Sentence]:
    """The sentences that have words. With `mask`, an entity, or a run of overlapping ones, is one word."""
    entities = sorted((e for e in entities if not e.secondary), key=lambda entity: (entity.start, -entity.end))
    starts = [entity.start for entity in entities]
    sentences = []
    for start, end in bounds:
        inside = entities[bisect_left(starts, start) : bisect_left(starts, end)]
        if need_entity and not inside:
            continue
        extents = [(entity.start, entity.end) for entity in inside]
        spans = split_tokens(text, start, end, sorted(edge for extent in extents for edge in extent))
        if mask:
            spans = merge_spans(spans + extents)
        sentence = Sentence(spans, spell(text, spans))
        for entity in inside:
            first, stop = sentence.locate(entity.start, entity.end)
            if first < stop:
                sentence.entities.append(Node(entity.type, first, stop, first, entity=entity.id))
        for node in reversed(sentence.entities) if mask else ():
            sentence.words[node.first] = mask_word(node.type)
        sentences.append(sentence)
    return [sentence for sentence in sentences if sentence.words]
