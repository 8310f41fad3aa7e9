"""Annotated documents as training sentences, and those as batches."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from biosift.document import Document, Offsets
from biosift.labels.graph import Graph, gold_graphs
from biosift.labels.sentence import Sentence, build_sentences
from biosift.runtime.features import Features
from biosift.schema import Schema
from biosift.text.sentences import sentence_bounds
from biosift.training.recipe import StageRecipe, Training


class Example(NamedTuple):
    sentence: Sentence
    graph: Graph
    size: int
    empty: bool
    """Whether it has nothing of what the stage finds."""


def training_sentences(
    document: Document, recipe: StageRecipe, schema: Schema, bounds: Sequence[Offsets] | None = None
) -> list[Sentence]:
    """The sentences that the stage would be run on."""
    bounds = sentence_bounds(document) if bounds is None else bounds
    needed = not recipe.tags and schema.needs_entities
    return build_sentences(document.text, bounds, document.entities, mask=recipe.mask_entities, need_entity=needed)


def make_examples(
    documents: Iterable[Document], recipe: StageRecipe, schema: Schema, features: Features, triggers: Counter[str]
) -> Iterator[Example]:
    """One example a sentence, or several where it is too long for the encoder."""
    for document in documents:
        bounds = [
            (sentence.spans[window.keep_first][0], sentence.spans[window.keep_stop - 1][1])
            for sentence in training_sentences(document, recipe, schema)
            for window in features.windows(features.sizes(sentence.words))
        ]
        sentences = training_sentences(document, recipe, schema, bounds)
        for sentence, graph in zip(sentences, gold_graphs(document, sentences, triggers), strict=True):
            empty = len(graph.nodes) == len(sentence.entities) if not recipe.tags else not sentence.entities
            yield Example(sentence, graph, sum(features.sizes(sentence.words)), empty)


def in_capitals(example: Example) -> Example:
    sentence = example.sentence
    return example._replace(sentence=Sentence([], [word.upper() for word in sentence.words], sentence.entities))


def make_batches(examples: Iterable[Example], settings: Training, chance: random.Random) -> list[list[Example]]:
    """Batches of about one length each."""
    if settings.skip_empty:
        examples = [e for e in examples if not e.empty or chance.random() >= settings.skip_empty]
    batches: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda example: example.size * chance.uniform(1, 1.06)):
        count = len(batches[-1])
        overfull = settings.batch_positions and (count + 1) * example.size > settings.batch_positions
        if count and (overfull or count == settings.batch_sentences):
            batches.append([])
        batches[-1].append(example)
    return [batch for batch in batches if batch]
