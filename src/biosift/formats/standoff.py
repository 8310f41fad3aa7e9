"""Standoff: a .txt file with annotations beside it, in an .ann (brat) or an .a1 and an .a2 (BioNLP)."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from biosift.document import Document
from biosift.errors import InputError, Report
from biosift.formats.configuration import CONFIGURATION, Configuration
from biosift.formats.files import read_text, write_bytes
from biosift.formats.folder import write_folder
from biosift.formats.source import Results, Source
from biosift.formats.standoff_lines import Lines, join_lines
from biosift.formats.standoff_parser import parse_standoff
from biosift.schema import Schema

BRAT, BIONLP = (".ann",), (".a1", ".a2")


def read(source: Source, suffixes: Sequence[str], base: Document | None = None) -> Results:
    """`base` supplies the text and the given entities where their files are absent, as in a shared-task submission."""
    path = source.path
    text_path = path if path.suffix.lower() == ".txt" else path.with_suffix(".txt")
    files = {file: read_text(file) for file in map(path.with_suffix, suffixes) if file.exists()}
    if not (base or text_path.exists()):
        raise InputError(f"{path}: its text, {text_path.name}, is missing")
    if base and [file.suffix for file in files] == [".a2"]:
        files = {path.with_suffix(".a1"): _bionlp(base)[".a1"], **files}
    text = base.text if base and not text_path.exists() else read_text(text_path)
    yield parse_standoff(source.name, text, files)


def write_bionlp(documents: Iterable[Document], folder: Path, report: Report) -> None:
    write_folder(documents, folder, _bionlp, report)


def write_brat(documents: Iterable[Document], folder: Path, report: Report, schema: Schema | None = None) -> None:
    configuration = Configuration(schema or Schema(()))

    def render(document: Document) -> dict[str, str]:
        configuration.add(document)
        lines = Lines(document)
        spans = lines.entities(document.entities), lines.equivalences(), lines.triggers()
        return {".ann": join_lines(*spans, lines.events(), lines.modifiers(), lines.brat_only())}

    write_folder(documents, folder, render, report)
    # brat takes the nearest one, so a new batch must not hide its corpus's.
    if not ((path := folder / CONFIGURATION).exists() or configuration.declared_in(folder / ".." / CONFIGURATION)):
        write_bytes(path, configuration.render().encode())


def _bionlp(document: Document) -> dict[str, str]:
    lines = Lines(document)
    secondary = lines.entities(entity for entity in document.entities if entity.secondary)
    return {
        ".a1": join_lines(lines.entities(entity for entity in document.entities if not entity.secondary)),
        ".a2": join_lines(lines.equivalences(), lines.triggers(), secondary, lines.events(), lines.modifiers()),
    }
