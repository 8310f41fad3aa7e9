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
from biosift.training.checkpoint import load_checkpoint, save_checkpoint
from biosift.training.embeddings import CharacterModel
from biosift.training.loop import Update, half_precision
from biosift.training.tensor_files import read_tensors, write_tensors

_ALPHABET = 200
_EMBEDDING = 48
_STREAMS, _LENGTH = 48, 64  # a step reads this many characters from each of this many places in the text
_RATE = 4e-3
_ROUND = 500  # steps between checkpoints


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
    model, head = CharacterModel(spec), nn.Linear(size, len(spec.characters) + 1)
    whole = nn.ModuleList([model, head]).to(device)
    optimizer = torch.optim.AdamW(whole.parameters(), betas=(0.9, 0.99), weight_decay=0.02, fused=True)
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    fingerprint = hashlib.sha256(msgspec.json.encode((spec, epochs)) + text.numpy().tobytes()).hexdigest()
    progress, _ = load_checkpoint(checkpoint, fingerprint, whole, optimizer)
    steps = epochs * len(starts)
    for first in range(progress.epoch * _ROUND, steps, _ROUND):
        state, summed = None, 0.0
        for done, step in enumerate(range(first, min(first + _ROUND, steps)), 1):
            optimizer.param_groups[0]["lr"] = _RATE * min(1, (step + 1) / 50, 2 * (steps - step) / steps)
            start = starts[step % len(starts)]
            batch = streams[:, start : start + _LENGTH + 1].to(device).long()
            with half_precision(device):
                states, state = model.lstm(model.embedding(batch[:, :-1]), state)
                loss = nn.functional.cross_entropy(head(states).flatten(0, 1).float(), batch[:, 1:].flatten())
            state = tuple(part.detach() for part in state)
            loss.backward()
            nn.utils.clip_grad_norm_(whole.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            summed += loss.item()
            report(Update(output.name, step + 1, steps, step // len(starts) + 1, summed / done, done == _ROUND))
        progress.epoch += 1
        save_checkpoint(checkpoint, progress, whole, optimizer, {})
    write_tensors(output, "language_model", spec, model.state_dict())
    checkpoint.unlink()


def read_language_model(path: Path) -> tuple[LanguageModel, dict[str, Tensor]]:
    return read_tensors(path, "language_model", LanguageModel, "a language model made by `biosift embeddings`")
