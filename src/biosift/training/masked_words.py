"""Adapts a pretrained encoder to a domain: it gains the text's frequent words, and learns to fill in hidden ones."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from biosift.errors import BiosiftError
from biosift.runtime.features import PieceTable
from biosift.runtime.spec import Pieces, StageSpec
from biosift.training.embeddings import TransformerFeatures
from biosift.training.loop import Update
from biosift.training.pretrained import join_pieces, read_encoder, write_encoder
from biosift.training.recipe import Transformer
from biosift.training.steps import run_steps

_ROWS, _LENGTH = 128, 128  # a step reads this many stretches of this many pieces
_HIDDEN = 0.18  # the share of the words that is to be guessed
_RATE, _HEAD_RATE = 2e-4, 1e-3


class _Guesser(nn.Module):
    """Scores the pieces that the text has, by their own embeddings. It starts from their frequencies."""

    def __init__(self, size: int, counts: Tensor) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(size, size), nn.GELU(), norm := nn.LayerNorm(size))
        nn.init.constant_(norm.weight, 0.3)
        self.bias = nn.Parameter((counts / counts.sum()).log())

    def forward(self, states: Tensor, table: Tensor) -> Tensor:
        return nn.functional.linear(self.hidden(states), table, self.bias)


def adapt_encoder(
    sentences: Callable[[], Iterable[list[str]]], output: Path, *, name: str, words: int, epochs: int, device: str,
    report: Callable[[Update], None],
) -> None:  # fmt: skip
    """A stopped run resumes from a checkpoint beside `output`."""
    settings, counts = Transformer(name), Counter(chain.from_iterable(sentences()))
    encoder = join_pieces(read_encoder(settings, (), Path()), counts, (), words)
    spec, spell = encoder.pieces, PieceTable(encoder.pieces).pieces
    # A word's later pieces are negative, so that one array holds the whole text.
    signed = {word: (spell(word)[0], *(-piece for piece in spell(word)[1:])) for word in counts}
    stream = np.fromiter(chain.from_iterable(map(signed.__getitem__, chain.from_iterable(sentences()))), np.int32)
    width = min(spec.limit, _LENGTH - len(spec.opening + spec.closing))
    if not (rows := len(stream) // width - 1) > 0:
        raise BiosiftError("there is too little text to adapt an encoder to")
    text = torch.as_tensor(stream, device=device)
    used, uses = text.abs().unique(return_counts=True)

    torch.manual_seed(1)
    features = TransformerFeatures(settings, StageSpec(transformer=encoder.config), spec)
    features.load_state_dict(encoder.weights)
    features, guesser = features.to(device), _Guesser(features.size, uses).to(device)
    steps = max(1, rows // _ROWS)

    @lru_cache(maxsize=1)
    def stretches(epoch: int) -> Tensor:
        chance = np.random.default_rng(epoch)  # each epoch cuts the text at other places
        cut = text[int(chance.integers(width)) :][: rows * width].view(rows, width)
        return cut[torch.as_tensor(chance.permutation(rows))]

    def loss_at(step: int) -> Tensor:
        shown, hidden, wanted = _hide(stretches(step // steps)[step % steps :: steps][:_ROWS], spec, used)
        states = features.encoder(inputs_embeds=features.embedding(shown)).last_hidden_state
        logits = guesser(states[hidden], features.embedding(used))
        return nn.functional.cross_entropy(logits, torch.searchsorted(used, wanted))

    fingerprint = hashlib.sha256(f"{name} {words} {epochs}".encode() + stream.tobytes()).hexdigest()
    checkpoint = run_steps(
        {features: _RATE, guesser: _HEAD_RATE}, loss_at, epochs=epochs, steps=steps, warmup=1 + epochs * steps // 12,
        output=output, fingerprint=fingerprint, report=report,
    )  # fmt: skip
    write_encoder(encoder._replace(weights=features.cpu().state_dict()), output)
    checkpoint.unlink()


def _hide(signed: Tensor, spec: Pieces, used: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """What the encoder is shown, where it must guess, and the answers.

    As in BERT, a tenth of those places keep their piece, and a tenth get a random one.
    """
    pieces, words = signed.abs(), (signed >= 0).cumsum(1)
    hidden = torch.rand(len(signed), signed.shape[1] + 1, device=signed.device).gather(1, words) < _HIDDEN
    way = torch.rand(signed.shape, device=signed.device)
    shown = torch.where(hidden & (way > 0.1), spec.mask, pieces)
    shown = torch.where(hidden & (way > 0.9), used[torch.randint_like(pieces, len(used))], shown)
    opening, closing = (pieces.new_tensor(ends).expand(len(signed), -1) for ends in (spec.opening, spec.closing))
    places = nn.functional.pad(hidden, (len(spec.opening), len(spec.closing)))
    return torch.cat([opening, shown, closing], dim=1), places, pieces[hidden]
