"""Runs one network over sentences and decodes its heads into graphs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from biosift.labels.graph import Edge, Graph, Modality
from biosift.labels.lexicon import Lexicon
from biosift.labels.pairs import PairBatch, Pairs
from biosift.labels.sentence import Floats, Integers, Sentence
from biosift.labels.sequence import WordLabels, decode_labels
from biosift.labels.tags import Tags
from biosift.runtime.arrays import Arrays, Backend
from biosift.runtime.features import Features
from biosift.runtime.spec import StageSpec
from biosift.runtime.strings import Strings
from biosift.schema import Schema
from biosift.text.windows import Window, chunks

_BATCH = 1024  # encoder positions in one call
_PAIRS = 512  # pairs in one call
_GPU_BATCH = 16_384  # of either
_BLOCK = 32_000  # words whose vectors are held at once


class _Part(NamedTuple):
    size: int
    offset: int
    """The number of its whole sentence's first word."""
    window: Window
    sentence: Sentence


class Stage:
    def __init__(self, spec: StageSpec, schema: Schema, arrays: Arrays, backend: Backend, gpu: bool = False) -> None:
        self.spec, self.schema, self.arrays, self.backend, self.gpu = spec, schema, arrays, backend, gpu
        self._features = Features(spec, arrays)
        self._strings = Strings(spec, arrays, backend)
        self._tags = Tags(schema.entities, spec.tags, spec.tag_layers) if spec.tags else None
        self._lexicon = Lexicon(spec.lexicon)
        self._pairs = Pairs(schema) if spec.pairs else None

    def __call__(self, documents: Iterable[Sequence[Sentence]], *, tag: bool) -> Iterator[Graph]:
        """Each sentence's graph. With `tag`, its entities are predicted first, and have empty ids."""
        sentences = (sentence for own in documents for sentence in self._strings.embed(own, self._strings.pool()))
        for block in chunks(sentences, lambda sentence: len(sentence.words), _BLOCK):
            offsets = [0, *accumulate(len(sentence.words) for sentence in block)]
            outputs = self.encode(block)
            for sentence in block:
                sentence.context = None
            if tag and self._tags:
                logits = outputs["tags"].reshape(offsets[-1], self._tags.layers, -1)
                logits[..., 0] -= self.spec.thresholds.outside_penalty
                found = self._tags.decode(log_softmax(logits), np.diff(offsets), outputs["transitions"])
                for sentence, nodes in zip(block, found, strict=True):
                    sentence.entities = [
                        node._replace(entity="") for node in self._lexicon.complete(sentence.words, nodes)
                    ]
            if self._pairs:
                yield from self._link(self._pairs, block, offsets, outputs)
            elif self.spec.tasks:
                labels = list(zip(self.spec.tasks, self.labels(outputs), strict=True))
                for sentence, (first, stop) in zip(block, pairwise(offsets), strict=True):
                    yield decode_labels(sentence, [(task, words[first:stop]) for task, words in labels], self.schema)
            else:
                yield from (Graph(list(sentence.entities)) for sentence in block)

    def encode(self, sentences: Sequence[Sentence]) -> dict[str, Floats]:
        """The heads' outputs, with one row for each word of each sentence."""
        parts: list[_Part] = []
        total = 0
        for sentence in sentences:
            sizes = self._features.sizes(sentence.words)
            for window in self._features.windows(sizes):
                size = sum(sizes[window.first : window.stop])
                parts.append(_Part(size, total, window, sentence.part(window.first, window.stop)))
            total += len(sizes)
        outputs: dict[str, Floats] = {}
        for batch in self._batches(parts):
            for name, values in self.backend("words", self._features.inputs([p.sentence for p in batch])).items():
                if name not in outputs:
                    outputs[name] = np.empty((total, values.shape[2]), np.float32) if values.ndim == 3 else values
                if values.ndim == 3:
                    for row, (_, offset, (first, _, low, high), _) in zip(values, batch, strict=True):
                        outputs[name][offset + low : offset + high] = row[low - first : high - first]
        return outputs

    def _batches(self, parts: list[_Part]) -> Iterator[list[_Part]]:
        """On a CPU a transformer is never padded, so its arithmetic for a sentence is the same in any batch."""
        size = attrgetter("size")
        band = size if self.spec.pieces and not self.gpu else lambda part: (part.size**2).bit_length()  # half an octave
        for _, alike in groupby(sorted(parts, key=size), band):
            yield from chunks(alike, size, _GPU_BATCH if self.gpu else _BATCH)

    def labels(self, outputs: Mapping[str, Floats]) -> list[list[WordLabels]]:
        """The sequence labels of each task on each word."""
        threshold = self.spec.thresholds.label
        return [
            task.choose(sigmoid(logits) if task.multi_label else np.exp(log_softmax(logits)), threshold)
            for task in self.spec.tasks
            for logits in [outputs[task.parts]]
        ]

    def _link(
        self, pairs: Pairs, sentences: list[Sentence], offsets: list[int], outputs: dict[str, Floats]
    ) -> list[Graph]:
        limits = self.spec.thresholds
        triggers = sigmoid(outputs["triggers"])
        graphs = [
            Graph([*sentence.entities, *pairs.decode_triggers(triggers[first:stop], limits.trigger)], together={})
            for sentence, (first, stop) in zip(sentences, pairwise(offsets), strict=True)
        ]
        batch = PairBatch(pairs, sentences, offsets[:-1], graphs)
        if not batch.keys:
            return graphs
        scored = self.score("pairs", batch.table, states=outputs["states"])
        roles = sigmoid(scored["roles"]) * batch.allowed
        marks = sigmoid(scored["modality"])
        marks *= marks >= (limits.negation, limits.speculation)
        for row in np.flatnonzero(marks.any(axis=1)).tolist():
            number, head, dependent = batch.keys[row]
            graphs[number].modality[head, dependent] = Modality(*marks[row].tolist())
        if not self.schema.needs_entities:
            for graph in graphs:
                graph.alone = {}
            for row, chance in _reaching(scored["alone"], limits.alone):
                number, head, dependent = batch.keys[row]
                if (alone := graphs[number].alone) is not None:
                    alone[head, dependent] = chance
        for row, role in np.argwhere(batch.allowed & (roles >= limits.argument)).tolist():
            number, head, dependent = batch.keys[row]
            graphs[number].edges.append(Edge(head, dependent, pairs.roles[role], float(roles[row, role])))
        keys, table = batch.siblings()
        if keys:
            grouped = self.score("groups", table, states=outputs["states"], links=scored["links"])
            for row, chance in _reaching(grouped["together"], limits.group):
                number, a, b = keys[row]
                if (together := graphs[number].together) is not None:
                    together[a, b] = chance
        return graphs

    def score(self, graph: str, table: Integers, **shared: Floats) -> dict[str, Floats]:
        """A pair scorer's outputs for each row of the table."""
        rows = _GPU_BATCH if self.gpu else _PAIRS
        parts = [self.backend(graph, {"table": table[i : i + rows], **shared}) for i in range(0, len(table), rows)]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _reaching(logits: Floats, threshold: float) -> Iterator[tuple[int, float]]:
    chances = sigmoid(logits[:, 0])
    rows = np.flatnonzero(chances >= threshold)
    return zip(rows.tolist(), chances[rows].tolist(), strict=True)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))
