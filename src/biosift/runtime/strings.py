"""Contextual string embeddings (Akbik et al., 2018), and their pooled form (Akbik et al., 2019)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from biosift.labels.sentence import Floats, Sentence
from biosift.runtime.arrays import Arrays, Backend, pad, to_floats
from biosift.runtime.spec import LanguageModel, Pooling, StageSpec
from biosift.text.windows import chunks

_BLOCK = 8000  # words whose states are held at once
_BATCH = 256  # words in one call, and the most that a language model reads without starting again
_LONGEST = 40  # characters of a word that are read

Entry = tuple[int, Floats]
"""How often a word was met, and its pooled state."""


class Pool:
    """Each word's running minimum, maximum or mean, which starts from a frozen one."""

    def __init__(self, pooling: Pooling, frozen: Callable[[str], Entry | None]) -> None:
        self._pooling, self._frozen = pooling, frozen
        self.entries: dict[str, Entry] = {}

    def add(self, word: str, state: Floats) -> Floats:
        count, pooled = self.entries.get(word) or self._frozen(word) or (0, state)
        if self._pooling == "mean":
            pooled = pooled + (state - pooled) / np.float32(count + 1)
        else:
            pooled = (np.minimum if self._pooling == "min" else np.maximum)(pooled, state)
        self.entries[word] = count + 1, pooled
        return pooled


class Alphabet:
    """Numbers a language model's characters. 0 stands for all that it doesn't know."""

    def __init__(self, spec: LanguageModel) -> None:
        self._step = -1 if spec.backward else 1
        self._numbers = {character: number for number, character in enumerate(spec.characters, 1)}

    def encode(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """The characters in the model's direction, and for each word the place of the space that ends it."""
        spelled = [word[:_LONGEST][:: self._step] + " " for word in words[:: self._step]]
        ends = list(accumulate(map(len, spelled)))[:: self._step]
        return [self._numbers.get(character, 0) for character in "\n" + "".join(spelled)], ends


class Strings:
    def __init__(self, spec: StageSpec, arrays: Arrays, backend: Backend) -> None:
        self._spec, self._arrays, self._backend = spec, arrays, backend
        self._alphabets = list(map(Alphabet, spec.language_models))
        self._rows = {word: row for row, word in enumerate(spec.pooled_words)}

    def pool(self) -> Pool | None:
        """A pool that knows only the training data. Each document gets its own."""
        return Pool(self._spec.pooling, self._frozen) if self._spec.pooling else None

    def embed(self, sentences: Iterable[Sentence], pool: Pool | None) -> Iterator[Sentence]:
        """The sentences, each with its `context` set."""
        for block in chunks(sentences, lambda sentence: len(sentence.words), _BLOCK):
            if self._alphabets:
                parts = [s.words[i : i + _BATCH] for s in block for i in range(0, len(s.words), _BATCH)]
                states = np.hstack([self._states(number, parts) for number in range(len(self._alphabets))])
                if pool:
                    words = (word[:_LONGEST] for part in parts for word in part)
                    states = np.hstack([states, list(map(pool.add, words, states, strict=True))])
                for sentence, stop in zip(block, accumulate(len(s.words) for s in block), strict=True):
                    sentence.context = states[stop - len(sentence.words) : stop]
            yield from block

    def _states(self, model: int, parts: list[list[str]]) -> Floats:
        encoded = list(map(self._alphabets[model].encode, parts))
        states: dict[int, Floats] = {}
        for batch in chunks(
            sorted(range(len(parts)), key=lambda i: len(encoded[i][0])), lambda i: len(parts[i]), _BATCH
        ):
            inputs = {"characters": pad([encoded[i][0] for i in batch]), "ends": pad([encoded[i][1] for i in batch])}
            states.update(zip(batch, self._backend(f"strings{model}", inputs)["states"], strict=True))
        return np.concatenate([states[i][: len(part)] for i, part in enumerate(parts)])

    def _frozen(self, word: str) -> Entry | None:
        if (row := self._rows.get(word)) is None:
            return None
        return int(self._arrays["pool_counts"][row]), to_floats(self._arrays, "pool", row)
