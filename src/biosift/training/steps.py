"""The loop for models that learn from plain text, where there is nothing to score."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

from biosift.training.checkpoint import load_checkpoint, save_checkpoint
from biosift.training.loop import Update, half_precision

ROUND = 500  # steps between checkpoints


def run_steps(
    rates: Mapping[nn.Module, float], loss_at: Callable[[int], Tensor], *, epochs: int, steps: int, warmup: int,
    output: Path, fingerprint: str, report: Callable[[Update], None],
) -> Path:  # fmt: skip
    """Train each module at its rate, for `steps` an epoch. Returns the checkpoint, beside `output`."""
    whole, total = nn.ModuleList(rates), epochs * steps
    groups = [{"params": list(module.parameters())} for module in rates]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True)
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    progress, _ = load_checkpoint(checkpoint, fingerprint, whole, optimizer)
    for first in range(progress.epoch * ROUND, total, ROUND):
        torch.manual_seed(first)
        summed = 0.0
        for done, step in enumerate(range(first, min(first + ROUND, total)), 1):
            for group, rate in zip(optimizer.param_groups, rates.values(), strict=True):
                group["lr"] = rate * min(1, (step + 1) / warmup, 2 * (total - step) / total)
            with half_precision(next(whole.parameters()).device.type):
                loss = loss_at(step)
            loss.backward()
            nn.utils.clip_grad_norm_(whole.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            summed += loss.item()
            report(Update(output.name, step + 1, total, step // steps + 1, summed / done, done == ROUND))
        progress.epoch += 1
        save_checkpoint(checkpoint, progress, whole, optimizer, {})
    return checkpoint
