"""The service's work, apart from HTTP routing."""

import re
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import msgspec
from fastapi import HTTPException

from biosift.document import Document
from biosift.errors import BiosiftError, InputError
from biosift.formats.jsonl import from_record
from biosift.formats.reading import read_file
from biosift.jobs.extraction import Job
from biosift.runtime.folder import Folder, bundled_models
from biosift.runtime.model import EntitySource, Model
from biosift.server.messages import Input, ModelInfo, Record, Records

MOST_CHARACTERS = 2_000_000
MOST_DOCUMENTS = 10_000

Item = tuple[Document, EntitySource] | InputError


class Service:
    def __init__(self, sources: Sequence[str]) -> None:
        """The first of `sources` is the default model. The bundled ones are served too."""
        self._folders: dict[str, Folder] = {}
        for folder in map(Folder, sources):
            if self._folders.setdefault(folder.spec.name, folder) is not folder:
                raise BiosiftError(f"two models have the name {folder.spec.name}")
        self._default = Job(next(iter(self._folders), None))
        for name in Job(None).name, *bundled_models():
            self._folders.setdefault(name, Folder(name))
        self._models: dict[str, Model] = {}
        self._lock = threading.Lock()
        self._model(self._default.name)

    def describe(self) -> list[ModelInfo]:
        return [
            ModelInfo(name, s.description, s.schema.entities, list(s.schema.events), s.scores, s.licence)
            for name, folder in self._folders.items()
            for s in [folder.spec]
        ]

    def _model(self, name: str) -> Model:
        if name not in self._folders:
            raise HTTPException(404, f"no such model: choose from {', '.join(self._folders)}")
        with self._lock:
            if name not in self._models:
                self._models[name] = self._folders[name].model()
            return self._models[name]

    def extract(self, name: str | None, items: Iterable[Item]) -> Records:
        job = self._default if name is None else Job(name)
        model, results, admitted = self._model(job.name), Records([]), []
        for item in _bounded(items):
            if isinstance(verdict := job.admit(item[0]) if isinstance(item, tuple) else item, InputError):
                results.failed.append(str(verdict).replace("--model", "the model"))
            elif isinstance(item, tuple):
                admitted.append(item)
        for source, alike in groupby(admitted, lambda item: item[1]):
            documents = [document for document, _ in alike]
            done = model.pipe(documents, entities=source) if documents[1:] else [model(documents[0], entities=source)]
            results.records += [Record(**msgspec.structs.asdict(document)) for document in done]
        return results


def _bounded(items: Iterable[Item]) -> Iterator[Item]:
    size = 0
    for count, item in enumerate(items, 1):
        size += len(item[0].text) if isinstance(item, tuple) else 0
        if size > MOST_CHARACTERS or count > MOST_DOCUMENTS:
            limits = f"{MOST_CHARACTERS:,} characters and {MOST_DOCUMENTS:,} documents"
            raise HTTPException(413, f"a request may hold {limits}. Split it, or use the command.")
        yield item


def from_inputs(inputs: Iterable[str | Input]) -> Iterator[Item]:
    for number, item in enumerate(inputs, 1):
        item = Input(item) if isinstance(item, str) else item
        record = {"id": item.id, "text": item.text, "entities": msgspec.to_builtins(item.entities)}
        try:
            yield from_record(record, ""), "predict" if item.entities is None else "given"
        except InputError as error:
            yield InputError(f"document {number}: {error}")


def from_file(name: str, content: bytes, column: str | None) -> Iterator[Item]:
    """The file is alone in a private folder while it is read, and only its name's last part is used."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, re.sub(r"[^\w. -]", "_", re.split(r"[/\\]", name)[-1])[-60:].strip(". ") or "text.txt")
        path.write_bytes(content)
        for item in read_file(path, None, column):
            if isinstance(item, InputError):
                yield InputError(str(item).replace(str(path), path.name))
            else:
                yield item, "predict"
