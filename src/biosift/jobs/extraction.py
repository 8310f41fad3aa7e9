"""One extraction job, as the command runs it here and as its workers do elsewhere."""

import gc
import hashlib
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec

from biosift.document import Document
from biosift.errors import BiosiftError, InputError, Report
from biosift.formats.reading import read_file
from biosift.formats.source import Results
from biosift.loading import Device, load
from biosift.text.language import is_spanish
from biosift.text.windows import in_order

if TYPE_CHECKING:
    from biosift.runtime.model import Model

Done = tuple[bytes, Document]
"""The digest of an input document, and its result."""

# Threads queue for the interpreter. Processes don't, but only forked ones start fast enough to pay on a few cores.
_MOST_THREADS = 4
_START, _LEAST_PROCESSES = ("fork", 2) if sys.platform == "linux" else ("spawn", _MOST_THREADS + 1)
_SHORT_INPUT = 4  # chunks that are too few to start processes for


class Job(NamedTuple):
    model: str | None
    """None is the default model, which refuses Spanish."""
    entities: Literal["predict", "given"] = "predict"
    terms: Path | None = None
    format: str | None = None
    column: str | None = None
    device: Device = "cpu"

    @property
    def name(self) -> str:
        return self.model or "genia"

    def load(self) -> Model:
        return load(self.name, device=self.device, terms=self.terms)

    def identity(self) -> str:
        """All that a result depends on, other than its document."""
        from importlib.metadata import version

        from biosift.runtime.folder import Folder

        table = hashlib.sha256(self.terms.read_bytes() if self.terms else b"").hexdigest()
        return " ".join([version("biosift"), Folder(self.name).fingerprint(), table, self.entities, self.device])

    def read(self, path: Path) -> Results:
        return read_file(path, self.format, self.column)

    def admit(self, item: Document | InputError) -> Document | InputError:
        if not self.model and isinstance(item, Document) and is_spanish(item.text):
            return InputError(f"{item.id or 'the text'} is Spanish, and genia reads English. Use --model pharmaconer")
        return item


class Cursor:
    """Reads a job's files, and knows where its latest document came from."""

    def __init__(self, job: Job, files: Sequence[Path], report: Report) -> None:
        self._job, self._files, self._report = job, files, report
        self.file = self.record = 0

    def __iter__(self) -> Iterator[Document]:
        for file, path in enumerate(self._files):
            for record, item in enumerate(map(self._job.admit, self._job.read(path))):
                self.file, self.record = file, record
                if isinstance(item, InputError):
                    self._report(item)
                else:
                    yield item


def collect_seldom() -> None:
    """For a process of our own: imports and documents make many objects and few cycles."""
    gc.set_threshold(50_000)


def digest(document: Document) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(document), digest_size=16).hexdigest().encode()


def run_here(job: Job, model: Model, documents: Iterable[Document], workers: int | None) -> Iterator[Done]:
    from biosift.runtime.model import cores

    digests: deque[bytes] = deque()

    def noted() -> Iterator[Document]:
        for document in documents:
            digests.append(digest(document))
            yield document

    if (workers := workers or cores()) >= _LEAST_PROCESSES and job.device == "cpu":
        results = _in_processes(job, model, noted(), workers)
    else:
        results = model.pipe(noted(), entities=job.entities, workers=min(workers, _MOST_THREADS))
    return ((digests.popleft(), result) for result in results)


def _in_processes(job: Job, model: Model, documents: Iterable[Document], workers: int) -> Iterator[Document]:
    from biosift.runtime.model import document_chunks, tapered_chunks

    rest = document_chunks(documents)
    if len(first := list(islice(rest, _SHORT_INPUT + 1))) <= _SHORT_INPUT:
        return (yield from model.pipe(chain(*first), entities=job.entities, workers=min(workers, _MOST_THREADS)))
    blocks = tapered_chunks(chain.from_iterable(chain(first, rest)), workers)
    identity = job.identity()
    with ProcessPoolExecutor(workers, multiprocessing.get_context(_START), _follow_parent) as pool:
        try:
            futures = (pool.submit(annotate, job, identity, block) for block in blocks)
            yield from chain.from_iterable(in_order(futures, 2 * workers))
        except BrokenExecutor:
            raise InputError("a worker died, perhaps for lack of memory. Try fewer --workers.") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A worker would otherwise outlive a command that is killed, and answer Ctrl-C with a traceback."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def annotate(job: Job, identity: str, documents: list[Document]) -> list[Document]:
    """In a worker, which loads the model once."""
    return list(_loaded(job, identity).pipe(documents, entities=job.entities, workers=1))


@lru_cache(maxsize=1)
def _loaded(job: Job, identity: str) -> Model:
    if job.identity() != identity:
        raise BiosiftError(f"a worker has another version of biosift, of {job.name} or of the terms than the command")
    return job.load()
