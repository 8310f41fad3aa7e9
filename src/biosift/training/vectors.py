"""Word vectors from unlabelled text, saved in the formats that their own tools use."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import fasttext
import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from torch.nn.functional import softplus

from biosift.errors import BiosiftError
from biosift.formats.files import write_bytes
from biosift.runtime.vectors import marked, split_byte_pairs
from biosift.training.loop import Update
from biosift.training.vector_files import write_word2vec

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
    """A .bin file keeps the n-grams, which give unseen words a vector. Any other has the words, at length 1."""
    model = _skip_gram(_lower(sentences), options, minn=3, maxn=6, bucket=2 * options.words)
    if output.suffix == ".bin":
        with tempfile.TemporaryDirectory() as folder:
            model.save_model(str(whole := Path(folder, "model.bin")))
            write_bytes(output, whole.read_bytes())
    else:
        write_word2vec(output, {word: model[word] for word in model.words[: options.words]})


def train_byte_pairs(sentences: Sentences, output: Path, options: Options) -> None:
    """As BPEmb's files are: digits as 0, and the pieces in the order of their merges."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.BpeTrainer(vocab_size=options.words, min_frequency=_LEAST, show_progress=False)
    tokenizer.train_from_iterator((" ".join(map(marked, words)) for words in _lower(sentences)), trainer)
    ranks = tokenizer.get_vocab()
    split = cache(lambda word: split_byte_pairs(word, ranks))
    in_pieces = ([piece for word in words for piece in split(word)] for words in _lower(sentences))
    model = _skip_gram(in_pieces, options, maxn=0)
    found = {piece: model[piece] for piece in model.words}
    seldom = np.mean(list(found.values()), axis=0)
    write_word2vec(output, {piece: found.get(piece, seldom) for piece in sorted(ranks, key=ranks.__getitem__)})


def train_wang2vec(sentences: Sentences, output: Path, options: Options) -> None:
    """Structured skip-gram (Ling et al., 2015): each position around a word has its own output vectors."""
    known = _commonest(Counter(word for words in _lower(sentences) for word in words), options.words)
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
    write_word2vec(output, dict(zip(known, inputs.values[:rare].numpy(), strict=True)))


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


def _skip_gram(sentences: Iterable[list[str]], options: Options, **settings: int) -> Any:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "sentences.txt")).open("w", encoding="utf-8") as file:
            for words in sentences:
                counts.update(words)
                print(*words, file=file)
        return fasttext.train_unsupervised(
            str(path), dim=options.size, epoch=options.epochs, thread=options.threads, ws=_REACH, t=_SAMPLE,
            neg=_NEGATIVES, minCount=counts[_commonest(counts, options.words)[-1]], verbose=0, **settings,
        )  # fmt: skip


def _commonest(counts: Counter[str], most: int) -> list[str]:
    if not (words := [word for word, count in counts.most_common(most) if count >= _LEAST]):
        raise BiosiftError(f"there is too little text: no word occurs {_LEAST} times")
    return words
