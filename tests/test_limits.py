"""Input past a limit, and damaged input, gets a clear refusal."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import pytest

from fuzz import FORMATS, faults

ARTICLE = "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article><ArticleTitle>"
END = "</ArticleTitle></Article></MedlineCitation></PubmedArticle></PubmedArticleSet>"


def swollen(start, unit):
    """Four gigabytes once unpacked."""
    return gzip.compress(start.encode()) + gzip.compress(unit.encode() * (4_000_000 // len(unit))) * 1000


def workbook():
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b"a" * 70_000_000)
    return stream.getvalue()


def laughs():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE x [<!ENTITY e0 "ha">{entities}]>{ARTICLE}&e12;{END}'.encode()


def nested():
    span = {"start": 0, "end": 1}
    links = [{"role": "Theme", "ref": f"E{n - 1}" if n else "T1"} for n in range(20_000)]
    events = [{"id": f"E{n}", "type": "X", "trigger": span, "arguments": [link]} for n, link in enumerate(links)]
    return json.dumps({"text": "x", "entities": [{"type": "P", **span}], "events": events}).encode()


CASES = {
    "text.txt.gz": (lambda: swollen("", "word "), "over 64 MB"),
    "line.jsonl.gz": (lambda: swollen('{"text": "', "word "), "over 64 MB"),
    "cell.csv.gz": (lambda: swollen('id,text\n1,"', "word "), "over 64 MB"),
    "words.xml.gz": (lambda: swollen(ARTICLE, "word " * 200 + "<i/>"), "over 64 MB"),
    "tags.xml.gz": (lambda: swollen(ARTICLE, "<i/>"), "tags, objects or lines"),
    "objects.json.gz": (lambda: swollen('{"documents": [{"passages": [', "{},"), "tags, objects or lines"),
    "lines.nbib.gz": (lambda: swollen("PMID- 1\n", "AU  - \n"), "tags, objects or lines"),
    "book.xlsx": (workbook, "unpacks to over 64 MB"),
    "entities.xml": (laughs, "entit"),
    "deep.xml": (lambda: (ARTICLE + "<i>" * 100_000).encode(), "depth"),
    "deep.jsonl": (lambda: b'{"text": "x", "more": ' + b"[" * 100_000, "overflow"),
    "events.jsonl": (nested, "nested more than 50"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_limits_hold_in_a_gigabyte_of_memory(tmp_path):
    for name, (make, _) in CASES.items():
        (tmp_path / name).write_bytes(make())
    capped = "import resource, biosift.cli; resource.setrlimit(resource.RLIMIT_DATA, (10**9,) * 2); biosift.cli.main()"
    run = subprocess.run([sys.executable, "-c", capped, "convert", tmp_path], capture_output=True, text=True)
    *failures, counts = run.stderr.splitlines()
    assert (run.returncode, run.stdout, f"{len(CASES)} failed" in counts) == (1, "", True), run.stderr
    for line, (name, (_, cause)) in zip(failures, sorted(CASES.items()), strict=True):
        assert (name in line, cause in line) == (True, True), line


@pytest.mark.parametrize("format", FORMATS)
def test_damaged_files_give_only_clear_errors(format, tmp_path):
    assert list(faults(format, range(40 if format == "xlsx" else 400), tmp_path)) == []
