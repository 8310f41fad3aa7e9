import gzip

import fasttext
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biosift import BiosiftError
from biosift.runtime.arrays import to_int8
from biosift.runtime.vectors import VectorTable
from biosift.training import vectors
from biosift.training.tables import read_vectors
from biosift.training.vector_files import read_vector_file, write_word2vec

WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=5)
VECTORS = st.lists(st.floats(width=32, allow_nan=False), min_size=3, max_size=3).map(lambda v: np.array(v, np.float32))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    sentences = [["the", "cells", "were", "washed", "señal", str(number % 9)] for number in range(200)]
    for name, train in [
        ("fasttext.bin", vectors.train_fasttext),
        ("fasttext.vec", vectors.train_fasttext),
        ("pairs.bin", vectors.train_byte_pairs),
    ]:
        train(lambda: sentences, folder / name, vectors.Options(8, 100, 2, 1, lambda update: None))
    return folder


@given(st.dictionaries(WORDS, VECTORS, min_size=1), st.sampled_from(["v.vec", "v.bin", "v.txt.gz", "v.bin.gz"]))
def test_word2vec_files_come_back_as_written(folder, table, name):
    write_word2vec(folder / name, table)
    found = read_vector_file(folder / name)
    assert found.words == list(table)
    np.testing.assert_array_equal(found.vectors, list(table.values()))


def test_every_word_gets_fasttexts_own_vector(folder):
    theirs = fasttext.load_model(str(folder / "fasttext.bin"))
    found = read_vector_file(folder / "fasttext.bin")
    spec, _ = read_vectors(folder / "fasttext.bin")
    table = VectorTable(spec, to_int8("t", found.vectors), "t")
    for word in "cells", "señal", "3", "washing", "ж€x", "q":
        wanted = theirs.get_input_matrix()[theirs.get_subwords(word)[1]].mean(axis=0)
        ours = table(word.replace("ñ", "n"))  # a model's words have lost their accents, and so have its table's
        np.testing.assert_allclose(ours, wanted, atol=0.01 * np.abs(found.vectors).max())


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b" \n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(),
        lambda data: data + b"\n",
    ],
)
def test_text_vectors_as_other_tools_save_them(folder, tmp_path, change):
    (tmp_path / "v.vec").write_bytes(change((folder / "fasttext.vec").read_bytes()))
    np.testing.assert_equal(read_vector_file(tmp_path / "v.vec"), read_vector_file(folder / "fasttext.vec"))


def test_a_gzipped_fasttext_model(folder, tmp_path):
    (tmp_path / "v.bin.gz").write_bytes(gzip.compress((folder / "fasttext.bin").read_bytes()))
    np.testing.assert_equal(read_vector_file(tmp_path / "v.bin.gz"), read_vector_file(folder / "fasttext.bin"))


@pytest.mark.parametrize("name", ["fasttext.bin", "fasttext.vec", "pairs.bin"])
@pytest.mark.parametrize("size", [0, 3, 50, 120, 400])
def test_a_file_that_is_cut_short_is_refused(folder, tmp_path, name, size):
    (tmp_path / name).write_bytes((folder / name).read_bytes()[:size])
    with pytest.raises(BiosiftError, match="can't read the vectors"):
        read_vectors(tmp_path / name)
