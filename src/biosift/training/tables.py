"""Reads word2vec, fastText and BPEmb files, and lists of terms, as the runtime's vector tables."""

import struct
from pathlib import Path

import numpy as np

from biosift.errors import BiosiftError
from biosift.formats.files import read_text
from biosift.labels.sentence import Floats
from biosift.runtime.spec import Vectors
from biosift.runtime.vectors import WORD_START
from biosift.text.tokens import spell, split_words
from biosift.training.vector_files import read_vector_file

_SPREAD = 0.6  # the usual size of one number in a vector, whatever its file had


def read_vectors(path: Path) -> tuple[Vectors, Floats]:
    """The table, centred and scaled. Of words that differ only in case or accents, the first is kept."""
    try:
        words, table, ngrams = read_vector_file(path)
    except (OSError, ValueError, EOFError, struct.error) as error:
        raise BiosiftError(f"can't read the vectors {path}: {error}. `biosift embeddings` makes them.") from None
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        rows.setdefault(spell(word, [(0, len(word))])[0].lower(), row)
    vectors = table[list(rows.values())]
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0).mean() or 1
    vectors = np.concatenate([vectors, table[len(words) :]])
    byte_pairs = sum(word.startswith(WORD_START) for word in rows) > len(rows) / 20
    return Vectors(tuple(rows), ngrams, byte_pairs), (vectors - centre) * (_SPREAD / spread)


def read_term_list(path: Path) -> tuple[Vectors, Floats]:
    """A table of one number, which says that a word is in the file."""
    try:
        words = sorted(set(filter(str.isalpha, split_words(read_text(path).lower()))))
    except OSError as error:
        raise BiosiftError(f"can't read the terms {path}: {error.strerror}") from None
    spec = Vectors(tuple(words))
    return spec, np.full((len(spec.words), 1), 3, dtype=np.float32)
