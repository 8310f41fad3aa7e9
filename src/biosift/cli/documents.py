"""`extract` and `convert`: documents in, documents out."""

import sys
import time
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from rich.console import Console
from typer import Argument, Option

from biosift.cli.console import Failures, progress_bar, refuse_overwrite, say
from biosift.document import Document
from biosift.errors import BiosiftError, InputError
from biosift.formats.catalog import FORMATS, READABLE, WRITABLE
from biosift.formats.reading import admitted, count_documents, list_files, read_files
from biosift.formats.source import STANDARD_INPUT
from biosift.formats.writing import writer
from biosift.jobs.extraction import Cursor, Done, Job, run_here
from biosift.loading import Device
from biosift.schema import Schema
from biosift.view.terminal import draw

if TYPE_CHECKING:
    from biosift.runtime.model import Model

_INPUTS = "Files, folders, or - for standard input."
From = Annotated[str | None, Option("--from", help=f"If the input's format can't be told: {', '.join(READABLE)}.")]
To = Annotated[str | None, Option("--to", help=f"{', '.join(WRITABLE)}, or view for the readable one.")]
Column = Annotated[str | None, Option(help="The name or number of a table's text column.")]
Output = Annotated[Path | None, Option("-o", "--output", help="A file or folder, in place of standard output.")]


def extract(
    inputs: Annotated[list[Path] | None, Argument(help=_INPUTS, readable=False)] = None,
    text: Annotated[str | None, Option(help="Annotate this text.")] = None,
    model: Annotated[str | None, Option(help="One from `biosift models`, or a folder. By default genia.")] = None,
    entities: Annotated[Literal["predict", "given"], Option(help="Find entities, or use the input's.")] = "predict",
    terms: Annotated[Path | None, Option(help="A table of names and codes to link mentions to.")] = None,
    source_format: From = None,
    column: Column = None,
    to: To = None,
    output: Output = None,
    workers: Annotated[int | None, Option(min=1, help="By default one a core.")] = None,
    device: Annotated[Device, Option(help="cuda needs the train extra.")] = "cpu",
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, such as auto.")] = None,
) -> None:
    """Find the entities and events in text."""
    if (text is None) == (not inputs):
        raise BiosiftError("give either files to read (- for standard input) or --text")
    if text is not None and entities == "given":
        raise BiosiftError("--text has no entities to give. Leave out --entities given.")
    if text is not None and text != text.encode(errors="replace").decode():
        raise BiosiftError("--text is not valid UTF-8")
    from biosift.runtime.folder import Folder

    job = Job(model, entities, terms, source_format, column, device)
    run = _Run(inputs or [], to, output, Folder(job.name).spec.schema)
    refuse_overwrite(output, [terms] if terms else [])
    if ray and (not inputs or STANDARD_INPUT in inputs):
        raise BiosiftError("--ray has the workers read the input, so it must be files that every node can see")
    cursor = Cursor(job, run.files, run.failures)
    documents = cursor if text is None else admitted([job.admit(Document(id="text", text=text))], run.failures)
    loaded = job._replace(device="cpu").load() if ray else job.load()

    def annotate(rest: Iterable[Document]) -> Iterator[Done]:
        if not ray:
            return run_here(job, loaded, rest, workers)
        from biosift.jobs.cluster import run_on_ray

        return run_on_ray(job, run.files[cursor.file :], cursor.record, ray, run.failures)

    with ExitStack() as stack:
        if inputs and output and (output.is_file() or output.is_dir() or not output.exists()):
            from biosift.jobs.resume import resumed, work_file

            inside = bool(to and FORMATS[to].write_folder)
            journal = stack.enter_context(work_file(output, job.identity(), inside=inside))
            results = resumed(journal, documents, annotate)
        else:
            results = (result for _, result in annotate(documents))
        run.write(_check_given(results, loaded) if entities == "given" else results)
    run.failures.exit()


def convert(
    inputs: Annotated[list[Path], Argument(help=_INPUTS, readable=False)],
    source_format: From = None,
    column: Column = None,
    to: To = None,
    output: Output = None,
) -> None:
    """Write documents and their annotations in another format."""
    run = _Run(inputs, to, output)
    run.write(read_files(run.files, source_format, column, run.failures))
    run.failures.exit()


class _Run:
    """Checks its arguments before any work is done, shows progress, and ends with the counts."""

    def __init__(self, inputs: list[Path], to: str | None, output: Path | None, schema: Schema | None = None) -> None:
        self._started = time.monotonic()
        self.failures = Failures()
        self.files = [file for source in inputs for file in list_files(source)]
        if inputs and not self.files:
            raise BiosiftError(f"there are no files in {', '.join(map(str, inputs))}")
        refuse_overwrite(output, self.files)
        self._on_screen = not output and sys.stdout.isatty()
        view = not output and (to == "view" or (self._on_screen and not to))
        self._write = _view if view else writer(output or sys.stdout.buffer, to, self._unwritten, schema)
        self._counts = Counter[str]()

    def write(self, documents: Iterable[Document]) -> None:
        # A run in which everything fails must not replace an earlier result with an empty one.
        with closing(self._counted(documents)) as results:
            if (first := list(islice(results, 1))) or not self.failures.count:
                self._write(chain(first, results))
        if self.files:
            counts = (
                "documents: {read} read, {written} written, {failed} failed; entities: {entities}, events: {events}"
            )
            self._counts.update(read=self._counts["written"] + self.failures.count, failed=self.failures.count)
            say(f"{counts.format_map(self._counts)}; {time.monotonic() - self._started:.1f} s")

    def _counted(self, documents: Iterable[Document]) -> Generator[Document]:
        with progress_bar(wanted=bool(self.files) and not self._on_screen) as bar:
            task = bar.add_task("documents", total=None if bar.disable else count_documents(self.files))
            for document in documents:
                self._counts.update(written=1, entities=len(document.entities), events=len(document.events))
                bar.advance(task)
                yield document

    def _unwritten(self, error: InputError) -> None:
        self._counts["written"] -= 1
        self.failures(error)


def _view(documents: Iterable[Document]) -> None:
    console = Console(soft_wrap=True)
    for document in documents:
        console.print(draw(document))


def _check_given(documents: Iterable[Document], model: Model) -> Iterator[Document]:
    """Says why there are no events, where the cause is the input."""
    types: set[str] = set()
    for document in documents:
        types.update(entity.type for entity in document.entities)
        yield document
    if not types:
        say("warning: the input has no entities. Leave out --entities given to have them found.")
    elif unknown := sorted(kind for kind in types if not model.entity_type(kind)):
        say(f"note: {model.name} has no type for {', '.join(unknown)}. Those entities are kept, and are in no event.")
