"""Character language models: trains one on plain text, and reads one back."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from biosift.errors import BiosiftError
from biosift.runtime.spec import LanguageModel
from biosift.runtime.strings import Alphabet
from biosift.training.embeddings import CharacterModel
from biosift.training.loop import Update
from biosift.training.steps import ROUND, run_steps
from biosift.training.tensor_files import read_tensors, write_tensors

_ALPHABET = 200
_EMBEDDING = 48
_STREAMS, _LENGTH = 48, 64  # a step reads this many characters from each of this many places in the text
_RATE = 4e-3


def train_language_model(
    sentences: Callable[[], Iterable[list[str]]], output: Path, *, backward: bool, size: int, epochs: int, device: str,
    report: Callable[[Update], None],
) -> None:  # fmt: skip
    """Predicts each next character. A stopped run resumes from a checkpoint beside `output`."""
    counts = Counter(character for words in sentences() for character in " ".join(words) + "\n")
    spec = LanguageModel("".join(sorted(c for c, _ in counts.most_common(_ALPHABET))), backward, _EMBEDDING, size)
    alphabet = Alphabet(spec)
    rows = [bytes(alphabet.encode(words)[0]) for words in sentences()]
    np.random.default_rng(1).shuffle(rows)
    text = torch.as_tensor(np.frombuffer(bytearray().join(rows), dtype=np.uint8))
    if len(text) < 2 * _STREAMS:
        raise BiosiftError("there is too little text to train a language model on")
    streams = text[: len(text) // _STREAMS * _STREAMS].view(_STREAMS, -1)
    starts = list(range(0, streams.shape[1] - 1, _LENGTH))

    torch.manual_seed(1)
    model, head = CharacterModel(spec).to(device), nn.Linear(size, len(spec.characters) + 1).to(device)
    state: tuple[Tensor, ...] | None = None

    def loss_at(step: int) -> Tensor:
        nonlocal state
        start = starts[step % len(starts)]
        batch = streams[:, start : start + _LENGTH + 1].to(device).long()
        states, last = model.lstm(model.embedding(batch[:, :-1]), state if step % ROUND else None)
        state = tuple(part.detach() for part in last)
        return nn.functional.cross_entropy(head(states).flatten(0, 1).float(), batch[:, 1:].flatten())

    fingerprint = hashlib.sha256(msgspec.json.encode((spec, epochs)) + text.numpy().tobytes()).hexdigest()
    checkpoint = run_steps(
        {model: _RATE, head: _RATE}, loss_at, epochs=epochs, steps=len(starts), warmup=50, output=output,
        fingerprint=fingerprint, report=report,
    )  # fmt: skip
    write_tensors(output, "language_model", spec, model.state_dict())
    checkpoint.unlink()


def read_language_model(path: Path) -> tuple[LanguageModel, dict[str, Tensor]]:
    return read_tensors(path, "language_model", LanguageModel, "a language model made by `biosift embeddings`")
