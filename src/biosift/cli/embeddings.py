"""`corpus`, `embeddings` and `splitter`: what is learned from unlabelled text."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from biosift.cli.console import Failures, progress_bar, refuse_overwrite, say_scores, training_progress
from biosift.cli.train import Threads
from biosift.errors import BiosiftError, needs_extra
from biosift.formats.files import read_text, replacing
from biosift.formats.reading import list_files
from biosift.text.sentences import find_stops

Kind = Literal["fasttext", "wang2vec", "bpe", "forward-lm", "backward-lm"]
Output = Annotated[Path, Option("-o", "--output", dir_okay=False, help="The file to write.")]


def corpus(
    output: Output,
    inputs: Annotated[list[Path] | None, Argument(help="Text files and saved web pages, or folders of them.")] = None,
    urls: Annotated[Path | None, Option(exists=True, help="A file of addresses to fetch, one a line.")] = None,
    pause: Annotated[float, Option(min=0, help="Seconds between requests to one site.")] = 2.0,
    splitter: Annotated[Path | None, Option(help="End sentences by a trained classifier, not by the rules.")] = None,
) -> None:
    """Make a clean corpus for embeddings: no markup, one sentence a line, and spaces between tokens."""
    if not (inputs or urls):
        raise BiosiftError("give files to read, or --urls")
    with needs_extra("train"):
        from biosift.training.corpus import clean_lines, read_texts
        from biosift.training.fetch import fetch_texts

        stops = find_stops
        if splitter:
            from biosift.training.splitter import read_splitter

            stops = read_splitter(splitter).stops
    files = _files(inputs or [])
    refuse_overwrite(output, [*files, *filter(None, (urls, splitter))])
    addresses = [line for line in _lines([urls] if urls else []) if not line.startswith("#")]
    failures = Failures()
    with progress_bar() as bar, replacing(output) as stream:
        texts = chain(read_texts(files, failures), fetch_texts(addresses, pause, failures))
        tracked = bar.track(texts, len(files) + len(addresses), description="texts")
        stream.writelines(line.encode() for line in clean_lines(tracked, stops))
        if not stream.tell():
            failures.exit()
    failures.exit()


def embeddings(
    kind: Kind,
    inputs: Annotated[list[Path], Argument(exists=True, help="Text with a sentence or a paragraph on each line.")],
    output: Output,
    size: Annotated[int | None, Option(min=1, help="300 for vectors and 512 for language models, by default.")] = None,
    words: Annotated[int | None, Option(min=1, help="How many vectors to keep. By default 100,000.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="By default 10 for vectors, and 1 for language models.")] = None,
    threads: Threads = None,
) -> None:
    """Train word vectors or a character language model, for a recipe to use."""
    with needs_extra("train"):
        from biosift.training.loop import best_device, use_threads
        from biosift.training.needs import train_embeddings
        from biosift.training.recipe import Embeddings

    files = _files(inputs)
    refuse_overwrite(output, files)
    use_threads(threads)
    with training_progress() as report:
        train_embeddings(Embeddings(kind, (), size, words, epochs), files, output, best_device(), report)


def splitter(
    inputs: Annotated[list[Path], Argument(exists=True, help="Untokenised text with one sentence on each line.")],
    output: Output,
    dev: Annotated[Path | None, Option(exists=True, help="Like text, to score it on beside the rules.")] = None,
) -> None:
    """Train an end-of-sentence classifier, for `corpus --splitter`."""
    with needs_extra("train"):
        from biosift.training.splitter import score_stops, train_splitter

    files, held_out = _files(inputs), _files([dev] if dev else [])
    refuse_overwrite(output, files + held_out)
    trained = train_splitter(_lines(files))
    trained.save(output)
    for name, stops in {"classifier": trained.stops, "rules": find_stops}.items() if dev else ():
        say_scores(name, score_stops(stops, _lines(held_out)).measures())


def _files(inputs: list[Path]) -> list[Path]:
    return [file for source in inputs for file in list_files(source)]


def _lines(files: list[Path]) -> list[str]:
    return [line.strip() for file in files for line in read_text(file).splitlines() if line.strip()]
