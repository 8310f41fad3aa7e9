"""A stage's training state, in one safetensors file."""

from pathlib import Path

import msgspec
import torch
from torch import Tensor

from biosift.errors import BiosiftError
from biosift.training.tensor_files import read_tensors, write_tensors


class Progress(msgspec.Struct):
    fingerprint: str
    """Of the recipe and the data, so that no run resumes from another's checkpoint."""
    epoch: int = 0
    best_epoch: int = 0
    best_score: float = -1.0
    stop_epoch: int = 0
    stop_score: float = -1.0
    """The highest early-stopping measure, reached at `stop_epoch`."""
    halvings: list[int] = []
    """The epochs after which the learning rate was halved."""


def save_checkpoint(
    path: Path, progress: Progress, network: torch.nn.Module, optimizer: torch.optim.Optimizer, best: dict[str, Tensor]
) -> None:
    tensors = {f"now/{name}": tensor for name, tensor in network.state_dict().items()}
    tensors |= {f"best/{name}": tensor for name, tensor in best.items()}
    for number, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": tensor for name, tensor in state.items()}
    write_tensors(path, "progress", progress, tensors)


def load_checkpoint(
    path: Path, fingerprint: str, network: torch.nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[Progress, dict[str, Tensor]]:
    """Restore the network and the optimiser, if there is a checkpoint. Returns the progress and the best weights."""
    if not path.exists():
        return Progress(fingerprint), {}
    progress, tensors = read_tensors(path, "progress", Progress, "a checkpoint. Delete it")
    if progress.fingerprint != fingerprint:
        raise BiosiftError(f"{path} is from another recipe or other data. Delete it, or choose another folder.")
    groups: dict[str, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        group, name = key.split("/", 1)
        groups.setdefault(group, {})[name] = tensor.clone()
    network.load_state_dict(groups.pop("now"))
    best = groups.pop("best", {})
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(n): state for n, state in groups.items()}})
    return progress, best
