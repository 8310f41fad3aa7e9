"""Messages and progress, on standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    Task,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)

from biosift.errors import BiosiftError, InputError
from biosift.view.terminal import printable

if TYPE_CHECKING:
    from biosift.training.loop import Update


def say(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def say_scores(name: str, scores: dict[str, float]) -> None:
    say("{}: precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}".format(name, **scores))


class Failures:
    """Names each input that fails, and lets the rest go on."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: InputError) -> None:
        self.count += 1
        say(f"failed: {error}")

    def exit(self) -> None:
        if self.count:
            raise typer.Exit(1)


def refuse_overwrite(output: Path | None, inputs: Iterable[Path]) -> None:
    if output and output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
        raise BiosiftError(f"{output} is one of the inputs. Write to another file.")


class _RateColumn(ProgressColumn):
    def render(self, task: Task) -> str:
        return f"{task.speed or 0:.1f}/s"


def progress_bar(*, wanted: bool = True) -> Progress:
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), _RateColumn(), TimeElapsedColumn()
    shown = wanted and sys.stderr.isatty()
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not shown)


@contextmanager
def training_progress() -> Iterator[Callable[[Update], None]]:
    """A bar for the steps, and a line for each epoch."""
    with progress_bar() as bar:
        tasks: dict[str, TaskID] = {}

        def report(update: Update) -> None:
            if update.task not in tasks:
                tasks[update.task] = bar.add_task("")
            state = f"{update.task}: epoch {update.epoch}, loss {update.loss:.3f}"
            bar.update(tasks[update.task], description=state, completed=update.step, total=update.steps)
            if update.epoch_done:
                dev = "" if update.dev_f1 is None else f", dev F1 {update.dev_f1:.2f}"
                say(f"{state}{dev} (step {update.step} of {update.steps})")

        yield report
