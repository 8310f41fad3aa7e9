"""The training loop."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from biosift.training.checkpoint import Progress, load_checkpoint, save_checkpoint
from biosift.training.examples import Example
from biosift.training.network import Network
from biosift.training.recipe import Training

Batch = tuple[Network, Sequence[Example]]


class DevScores(NamedTuple):
    f1: float
    """Chooses the epoch to keep."""
    stopping: float
    """Ends training when it has not risen for `patience` epochs."""


class Update(NamedTuple):
    task: str
    step: int
    steps: int
    epoch: int
    loss: float
    epoch_done: bool = False
    dev_f1: float | None = None


def fit(
    networks: Sequence[Network],
    epochs: Sequence[Sequence[Batch]],
    *,
    name: str,
    score: Callable[[], DevScores] | None,
    seed: int,
    checkpoint: Path,
    fingerprint: str,
    report: Callable[[Update], None],
) -> Progress:
    """Train on each epoch's batches, from the checkpoint if there is one, and leave the best weights in place."""
    network = torch.nn.ModuleList(networks)
    settings = networks[0].recipe.training
    optimizer = _optimizer(network, settings)
    rates = [group["lr"] for group in optimizer.param_groups]
    progress, best = load_checkpoint(checkpoint, fingerprint, network, optimizer)
    steps = sum(map(len, epochs))
    step = sum(map(len, epochs[: progress.epoch]))
    usual_batch = sum(len(batch) for _, batch in epochs[-1]) / max(1, len(epochs[-1]))
    device = networks[0].device.type
    for batches in epochs[progress.epoch :]:
        if score and settings.patience and progress.epoch - progress.stop_epoch >= settings.patience:
            break
        progress.epoch += 1
        torch.manual_seed(seed * 10_000 + progress.epoch)
        network.train()
        summed = 0.0
        for done, (learner, batch) in enumerate(batches, 1):
            step += 1
            share = _rate_share(settings, progress, step, steps)
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * share
            with half_precision(device):
                loss = learner.loss(batch) / usual_batch
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), settings.clip, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            summed += loss.item()
            report(Update(name, step, steps, progress.epoch, summed / done))

        network.eval()
        with half_precision(device):
            dev = score() if score and (len(epochs) - progress.epoch) % settings.dev_every == 0 else None
        if dev and dev.f1 > progress.best_score:
            progress.best_score, progress.best_epoch = dev.f1, progress.epoch
            best = {key: tensor.clone() for key, tensor in network.state_dict().items()}
        if dev and dev.stopping > progress.stop_score:
            progress.stop_score, progress.stop_epoch = dev.stopping, progress.epoch
        bad_epochs = progress.epoch - max(progress.stop_epoch, *progress.halvings, 0)
        if dev and settings.halve_after and bad_epochs >= settings.halve_after:
            progress.halvings.append(progress.epoch)
        save_checkpoint(checkpoint, progress, network, optimizer, best)
        report(Update(name, step, steps, progress.epoch, summed / max(1, len(batches)), True, dev.f1 if dev else None))
    if best:
        network.load_state_dict(best)
    network.eval()
    return progress


def _rate_share(settings: Training, progress: Progress, step: int, steps: int) -> float:
    if settings.halve_after:
        return 0.5 ** len(progress.halvings)
    return min(step / (settings.warmup * steps + 1), (steps - step + 1) / (steps * (1 - settings.warmup)))


def _optimizer(network: torch.nn.Module, settings: Training) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if not parameter.requires_grad:
            continue
        pretrained = ".transformer.encoder." in name or ".transformer.embedding." in name
        rate = settings.transformer_learning_rate if pretrained else settings.learning_rate
        groups.setdefault((rate, settings.weight_decay if parameter.ndim > 1 else 0.0), []).append(parameter)
    options = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    if settings.optimiser == "sgd":
        return torch.optim.SGD(options)
    return torch.optim.AdamW(options, betas=settings.betas, fused=True)


def use_threads(count: int | None) -> None:
    if count:
        torch.set_num_threads(count)


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def half_precision(device: str) -> torch.autocast:
    """bf16, where the hardware has it. Emulated, it is slower than fp32."""
    return torch.autocast(device, torch.bfloat16, enabled=_has_bfloat16(device))


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())
