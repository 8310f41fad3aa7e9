"""Writes documents in the format that is asked for, or that a path implies."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from biosift.document import Document
from biosift.errors import BiosiftError, Report, fail
from biosift.formats.catalog import FORMATS, WRITABLE, by_suffix, named
from biosift.formats.files import packing, uncompressed
from biosift.formats.standoff import write_brat
from biosift.schema import Schema

Target = str | os.PathLike[str] | BinaryIO


def write(
    documents: Iterable[Document] | Document,
    target: Target,
    *,
    format: str | None = None,
    on_error: Report = fail,
) -> None:
    """Write to a file, a folder or a binary stream. Without `format`, a path's extension chooses it.

    A document that can't be written raises InputError, or is passed to `on_error` and skipped.
    """
    writer(target, format, on_error)([documents] if isinstance(documents, Document) else documents)


def writer(
    target: Target, format: str | None, on_error: Report, schema: Schema | None = None
) -> Callable[[Iterable[Document]], None]:
    """Checks the target and the format before any work is done. brat then offers all of the `schema`'s types."""
    if not isinstance(target, str | os.PathLike):
        if not (to_stream := named(format or "jsonl", WRITABLE).write_stream):
            raise BiosiftError(f"{format} is written as a folder: name one with -o")
        return lambda documents: to_stream(documents, target)
    path = Path(target)
    chosen = named(format, WRITABLE) if format else by_suffix(uncompressed(path))
    if chosen and (to_file := chosen.write_stream):
        if path.is_dir():
            raise BiosiftError(f"{path} is a folder, and this format is one file")

        def write_file(documents: Iterable[Document]) -> None:
            with packing(path) as stream:
                to_file(documents, stream)

        return write_file
    if format and chosen and (to_folder := chosen.write_folder):
        if path.is_file():
            raise BiosiftError(f"{path} is a file, and {format} is written as a folder")
        to_folder = partial(write_brat, schema=schema) if to_folder is write_brat else to_folder
        return lambda documents: to_folder(documents, path, on_error)
    files = ", ".join(known.suffixes[0] for known in FORMATS.values() if known.write_stream)
    raise BiosiftError(f"can't tell a format from {path}: end it in {files}, or give --to {'|'.join(WRITABLE)}")
