"""An end-of-sentence classifier: an LSTM over the characters around each full stop, as in Deep-EOS."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from biosift.errors import BiosiftError
from biosift.formats.files import write_bytes
from biosift.scoring.counts import Counts, count_sets
from biosift.text.sentences import STOP, Stops

_BEFORE, _AFTER = 9, 5
_CODES = 256  # Latin-1. All other characters share the last.
_BATCH = 64
_LEAST_STEPS = 300


class Splitter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(_CODES, 24)
        self.lstm = nn.LSTM(24, 32, batch_first=True, bidirectional=True)
        self.output = nn.Sequential(nn.Flatten(), nn.Dropout(0.3), nn.Linear(64 * (_BEFORE + _AFTER), 1))

    def forward(self, windows: Tensor) -> Tensor:
        logits: Tensor = self.output(self.lstm(self.embedding(windows))[0])
        return logits[:, 0]

    def stops(self, text: str) -> Iterator[int]:
        ends, windows = _candidates(text)
        with torch.inference_mode():
            verdicts = [verdict for batch in windows.split(4096) if ends for verdict in (self(batch) > 0).tolist()]
        return (end for end, verdict in zip(ends, verdicts, strict=True) if verdict)

    def save(self, path: Path) -> None:
        write_bytes(path, save(self.state_dict()))


def read_splitter(path: Path) -> Splitter:
    splitter = Splitter()
    try:
        splitter.load_state_dict(load_file(path))
    except OSError, SafetensorError, RuntimeError:
        raise BiosiftError(f"{path} is not a classifier made by `biosift splitter`") from None
    return splitter.eval()


def train_splitter(sentences: Sequence[str], epochs: int = 6) -> Splitter:
    text, true = _join(sentences)
    ends, windows = _candidates(text)
    if len(ends) < 2:
        raise BiosiftError("there is too little text: give sentences with full stops, one a line")
    targets = torch.tensor([float(end in true) for end in ends])
    torch.manual_seed(1)
    splitter = Splitter()
    steps = max(_LEAST_STEPS, epochs * len(ends) // _BATCH)
    optimizer = torch.optim.AdamW(splitter.parameters(), 4e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for batch in torch.randint(len(ends), (steps, _BATCH)):
        nn.functional.binary_cross_entropy_with_logits(splitter(windows[batch]), targets[batch]).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return splitter.eval()


def score_stops(stops: Stops, sentences: Sequence[str]) -> Counts:
    """On the sentences run together, for those ends that have a mark."""
    text, true = _join(sentences)
    return count_sets(true & set(_candidates(text)[0]), set(stops(text)))


def _join(sentences: Sequence[str]) -> tuple[str, set[int]]:
    return " ".join(sentences), {end - 1 for end in accumulate(len(sentence) + 1 for sentence in sentences)}


def _candidates(text: str) -> tuple[list[int], Tensor]:
    stops = list(STOP.finditer(text))
    # Any run of space after the mark reads as one space.
    spans = (text[max(0, s.end() - _BEFORE) : s.end()].rjust(_BEFORE) + s[1][:_AFTER].ljust(_AFTER) for s in stops)
    codes = [[32 if character.isspace() else min(ord(character), _CODES - 1) for character in span] for span in spans]
    return [stop.end() for stop in stops], torch.tensor(codes, dtype=torch.int64)
