"""Word vectors from unlabelled text, saved in the formats that their own tools use."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import save_facebook_model
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from torch.nn.functional import softplus

from biosift.errors import BiosiftError
from biosift.formats.files import replacing, write_bytes
from biosift.runtime.vectors import marked, split_byte_pairs
from biosift.training.loop import Update

Sentences = Callable[[], Iterable[list[str]]]

_REACH = 3  # words on each side. A narrow window groups words by their kind, which is what a tagger wants.
_LEAST = 3  # uses of a word
_SAMPLE = 1e-4  # word2vec's threshold for thinning out frequent words
_NEGATIVES = 5
_SHARED_NOISE = 24  # noise words that a whole wang2vec batch shares, for each position
_BATCH = 512


class Options(NamedTuple):
    size: int
    words: int
    epochs: int
    threads: int
    report: Callable[[Update], None]


def train_fasttext(sentences: Sentences, output: Path, options: Options) -> None:
    """A .bin file keeps the n-grams, which give unseen words a vector. Any other has only the words."""
    with _corpus_file(_lower(sentences)) as corpus:
        model = _fit(FastText, corpus, options, min_n=3, max_n=6, bucket=2 * options.words)
    if output.suffix == ".bin":
        with replacing(output) as stream:
            save_facebook_model(model, stream)
    else:
        _save(model.wv.index_to_key, model.wv.vectors, output)


def train_byte_pairs(sentences: Sentences, output: Path, options: Options) -> None:
    """As BPEmb's files are: digits as 0, and the pieces in the order of their merges."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.BpeTrainer(vocab_size=options.words, min_frequency=_LEAST, show_progress=False)
    tokenizer.train_from_iterator((" ".join(map(marked, words)) for words in _lower(sentences)), trainer)
    ranks = tokenizer.get_vocab()
    split = cache(lambda word: " ".join(split_byte_pairs(word, ranks)))
    with _corpus_file(map(split, words) for words in _lower(sentences)) as corpus:
        found = _fit(Word2Vec, corpus, options).wv
    pieces = sorted(ranks, key=ranks.__getitem__)
    vectors = np.vstack([found.vectors, found.vectors.mean(axis=0)])  # the last is for pieces that are seldom used
    _save(pieces, vectors[[found.key_to_index.get(piece, -1) for piece in pieces]], output)


def train_wang2vec(sentences: Sentences, output: Path, options: Options) -> None:
    """Structured skip-gram (Ling et al., 2015): each position around a word has its own output vectors."""
    counts = Counter(word for words in _lower(sentences) for word in words)
    known = [word for word, count in counts.most_common(options.words) if count >= _LEAST]
    _require_words(len(known))
    numbers = {word: number for number, word in enumerate(known)}
    rare, edge, rows = len(known), len(known) + 1, len(known) + 2
    stream = (n for words in _lower(sentences) for n in (*(numbers.get(w, rare) for w in words), *[edge] * _REACH))
    text = torch.as_tensor(np.fromiter(stream, dtype=np.int32))
    shares = torch.bincount(text, minlength=rows) / len(text)
    chances = ((_SAMPLE / shares).sqrt() + _SAMPLE / shares).masked_fill(torch.arange(rows) >= rare, 0)[text]
    offsets = torch.tensor([step for step in range(-_REACH, _REACH + 1) if step])
    tables = torch.arange(len(offsets)) * rows

    torch.manual_seed(1)
    inputs = _Table((torch.rand(rows, options.size) - 0.5) / options.size)
    outputs = _Table(torch.zeros(len(offsets) * rows, options.size))
    for epoch in range(1, options.epochs + 1):
        chosen = (torch.rand(len(text)) < chances).nonzero()[:, 0]
        batches = chosen[torch.randperm(len(chosen))].split(_BATCH)
        noise = torch.multinomial(shares**0.75, len(batches) * _SHARED_NOISE * len(offsets), replacement=True)
        summed = 0.0
        for places, drawn in zip(batches, noise.view(len(batches), -1, len(offsets)), strict=True):
            indexes = text[places].long(), text[places[:, None] + offsets] + tables, (drawn + tables).flatten()
            owners = inputs, outputs, outputs
            words, true, false = taken = [t.values[i].requires_grad_() for t, i in zip(owners, indexes, strict=True)]
            loss = softplus(-torch.bmm(true, words[:, :, None])).sum()
            loss = loss + softplus(words @ false.T).sum() * _NEGATIVES / _SHARED_NOISE
            for table, index, gradient in zip(owners, indexes, torch.autograd.grad(loss, taken), strict=True):
                table.descend(index.flatten(), gradient.flatten(0, -2))
            summed += loss.item()
        options.report(Update(output.name, epoch, options.epochs, epoch, summed / max(1, len(chosen)), True))
    _save(known, inputs.values[:rare].numpy(), output)


class _Table:
    """Vectors under Adagrad with one rate a row, which touches only the rows in use."""

    def __init__(self, values: torch.Tensor) -> None:
        self.values = values
        self._squares = torch.full((len(values),), 1e-3)

    def descend(self, rows: torch.Tensor, gradients: torch.Tensor) -> None:
        self._squares.index_add_(0, rows, torch.linalg.vector_norm(gradients, dim=1).square())
        self.values.index_add_(0, rows, gradients.mul_(-0.5 * self._squares[rows, None].rsqrt()))


def _lower(sentences: Sentences) -> Iterator[list[str]]:
    return ([word.lower() for word in words] for words in sentences())


@contextmanager
def _corpus_file(sentences: Iterable[Iterable[str]]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "sentences.txt")).open("w", encoding="utf-8") as file:
            file.writelines(" ".join(words) + "\n" for words in sentences)
        yield str(path)


def _fit(kind: Any, corpus: str, options: Options, **settings: int) -> Any:
    model = kind(
        vector_size=options.size, max_final_vocab=options.words, workers=options.threads, sg=1, window=_REACH,
        min_count=_LEAST, sample=_SAMPLE, negative=_NEGATIVES, alpha=0.05, **settings,
    )  # fmt: skip
    model.build_vocab(corpus_file=corpus)
    _require_words(len(model.wv))
    model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=options.epochs)
    return model


def _require_words(count: int) -> None:
    if not count:
        raise BiosiftError(f"there is too little text: no word occurs {_LEAST} times")


def _save(words: list[str], vectors: Any, output: Path) -> None:
    table = KeyedVectors(vectors.shape[1])
    table.add_vectors(words, vectors)
    with tempfile.TemporaryDirectory() as folder:  # gensim compresses by the file's name
        table.save_word2vec_format(str(whole := Path(folder, output.name)), binary=".bin" in output.suffixes[-2:])
        write_bytes(output, whole.read_bytes())
