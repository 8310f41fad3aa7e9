"""CPU time and memory of each job at a usual size and ten times it: python benchmarks/growth.py ABSTRACTS [JOB...]"""

import os
import subprocess
import sys
import tempfile
from html import escape
from itertools import cycle, islice
from pathlib import Path

from msgspec.structs import replace

import biosift
from biosift.formats.catalog import READABLE, WRITABLE

DOCUMENTS = 300
ARTICLES = {
    "pubmed-xml": (
        "<PubmedArticleSet>{}</PubmedArticleSet>",
        "<PubmedArticle><MedlineCitation><PMID>{}</PMID><Article><ArticleTitle>A title</ArticleTitle>"
        "<Abstract><AbstractText>{}</AbstractText></Abstract></Article></MedlineCitation></PubmedArticle>",
    ),
    "jats": (
        "<pmc-articleset>{}</pmc-articleset>",
        '<article><front><article-meta><article-id pub-id-type="pmid">{}</article-id></article-meta></front>'
        "<body><p>{}</p></body></article>",
    ),
    "medline": ("{}", "PMID- {}\nTI  - A title\nAB  - {}\n\n"),
}


def jobs(results, size):
    """Each job's name and arguments. Its input is made, in the working folder, just before."""
    documents = [replace(d, id=str(n), meta={}) for n, d in enumerate(islice(cycle(results), DOCUMENTS * size), 1)]
    biosift.write(documents, "in.jsonl")
    for name in WRITABLE:
        yield f"write {name}", ["convert", "in.jsonl", "--to", name, "-o", name]
    for name, (whole, article) in ARTICLES.items():
        Path(name).write_text(
            whole.format("".join(article.format(d.id, escape(" ".join(d.text.split()))) for d in documents))
        )
    for name in READABLE:
        yield f"read {name}", ["convert", name, "--from", name, "-o", "out.jsonl"]
    yield "evaluate", ["evaluate", "in.jsonl", "in.jsonl", "--errors"]
    for suffix in "csv", "xlsx", "graphml", "html":
        yield f"network {suffix}", ["network", "in.jsonl", "-o", f"edges.{suffix}"]
    text = "\n".join(document.text for document in documents)
    Path("long.txt").write_text((text * 2)[: 500_000 * size])
    yield "one long document", ["extract", "long.txt", "-o", "out.jsonl"]
    names = ", ".join(f"STAT{n}" for n in range(30 * size))
    yield "one sentence of many proteins", ["extract", "--text", f"IL-4 induces the binding of {names} to TRAF2."]
    Path("notes.csv").write_text("id,texto\n" + "".join(f"{n},Toma omeprazol {n} mg.\n" for n in range(10_000 * size)))
    yield "one-line notes", ["extract", "notes.csv", "--model", "pharmaconer", "-o", "out.csv"]


def measure(arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "biosift", *arguments], **quiet).pid, 0)
    return "failed" if status else f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss // 1000} MB"


def main(source, *wanted):
    with tempfile.TemporaryDirectory() as folder:
        # In another process, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, "-m", "biosift", "extract", source, "-o", f"{folder}/all.jsonl"], check=True)
        results, table = list(biosift.read(f"{folder}/all.jsonl")), {}
        for size in 1, 10:
            os.chdir(tempfile.mkdtemp(dir=folder))
            for name, arguments in jobs(results, size):
                if not wanted or any(word in name for word in wanted):
                    table.setdefault(name, []).append(measure(arguments))
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
