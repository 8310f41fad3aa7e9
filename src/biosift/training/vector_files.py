"""The files of word2vec, as text or binary, and of fastText."""

import gzip
import re
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from biosift.formats.files import packing, uncompressed
from biosift.labels.sentence import Floats
from biosift.runtime.vectors import hash_ngrams

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
# Of the header: the n-grams' buckets and lengths, and the numbers of entries and of words.
_FASTTEXT_HEADER = struct.Struct("<40x3i12x2i20x")
_FASTTEXT_ENTRY = re.compile(rb"([^\0]*)\0.{9}", re.DOTALL)  # a word, its count and its kind
_FASTTEXT_MATRIX = struct.Struct("<?2q")


class VectorFile(NamedTuple):
    words: list[str]
    vectors: Floats
    """A row for each word, then one for each bucket of n-grams."""
    ngrams: tuple[int, int] | None = None


def read_vector_file(path: Path) -> VectorFile:
    """Raises ValueError or struct.error for a file that is cut short or of another kind."""
    data = path.read_bytes() if path == uncompressed(path) else gzip.decompress(path.read_bytes())
    return _read_fasttext(data) if data.startswith(_FASTTEXT_MAGIC) else _read_word2vec(data, _is_binary(path))


def write_word2vec(path: Path, vectors: Mapping[str, Floats]) -> None:
    binary = _is_binary(path)
    with packing(path) as stream:
        stream.write(f"{len(vectors)} {len(next(iter(vectors.values())))}\n".encode())
        for word, vector in vectors.items():
            numbers = vector.astype("<f4").tobytes() if binary else " ".join(map(str, vector)).encode()
            stream.write(b"%b %b\n" % (word.encode(), numbers))


def _is_binary(path: Path) -> bool:
    return uncompressed(path).suffix == ".bin"


def _read_word2vec(data: bytes, binary: bool) -> VectorFile:
    if not (header := re.match(rb"(?:\xef\xbb\xbf)?(\d+) (\d+) *\r?\n", data)):
        raise ValueError("it doesn't start with the numbers of words and of dimensions")
    count, size = map(int, header.groups())
    row = re.compile(rb"\n?([^ ]*) (%b)" % (b".{%d}" % (4 * size) if binary else rb"[^\n]*"), re.DOTALL)
    words, rows = [], []
    for word, numbers in (found.groups() for found in row.finditer(data, header.end())):
        words.append(word.decode(errors="replace"))
        rows.append(np.frombuffer(numbers, "<f4") if binary else np.array(numbers.split(), np.float32))
    if not 0 < count == len(rows) or any(len(numbers) != size for numbers in rows):
        raise ValueError(f"it doesn't hold the {count} vectors of {size} numbers that its first line promises")
    return VectorFile(words, np.stack(rows))


def _read_fasttext(data: bytes) -> VectorFile:
    buckets, shortest, longest, entries, count = _FASTTEXT_HEADER.unpack_from(data)
    words, end = [], _FASTTEXT_HEADER.size
    for _ in range(entries):
        if not (entry := _FASTTEXT_ENTRY.match(data, end)):
            raise ValueError("it is cut short")
        words.append(entry[1].decode(errors="replace"))
        end = entry.end()
    quantised, rows, size = _FASTTEXT_MATRIX.unpack_from(data, end)
    if quantised or rows != count + buckets:
        raise ValueError("it is a quantised model; name the .bin or .vec file")
    vectors = np.frombuffer(data, "<f4", rows * size, end + _FASTTEXT_MATRIX.size).reshape(rows, size).copy()
    if not (buckets and longest):
        return VectorFile(words[:count], vectors[:count])
    for number, word in enumerate(words[:count]):  # a word's vector is the mean of its own row and its n-grams'
        parts = [number, *(count + code % buckets for code in hash_ngrams(word, shortest, longest))]
        vectors[number] = vectors[parts].mean(axis=0)
    return VectorFile(words[:count], vectors, (shortest, longest))
