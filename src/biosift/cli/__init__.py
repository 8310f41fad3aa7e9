"""The command line. Each command imports what is slow to load only when it runs."""

import atexit
import gc
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from biosift.cli import documents, downloads, embeddings, evaluate, models, network, serve, train
from biosift.cli.console import say
from biosift.errors import BiosiftError, BiosiftWarning, InputError
from biosift.jobs.extraction import collect_seldom

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    documents.extract,
    documents.convert,
    network.network,
    serve.serve,
    evaluate.evaluate,
    downloads.pubmed,
    downloads.download,
    models.models,
    train.check,
    train.train,
    train.search,
    train.reproduce,
    embeddings.corpus,
    embeddings.embeddings,
    embeddings.splitter,
):
    app.command(no_args_is_help=command not in (models.models, serve.serve))(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print("biosift", import_module("importlib.metadata").version("biosift"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Entities and nested events from biomedical text."""


@atexit.register
def _skip_last_collection() -> None:
    if "torch" not in sys.modules:  # whose libraries would report what is left as leaks
        gc.freeze()


def main() -> None:
    """Exits with 0 when all was done, 1 when some input failed, and 2 on wrong usage."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    collect_seldom()
    try:
        with warnings.catch_warnings(action="always", category=BiosiftWarning):
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            app(prog_name="biosift")
    except BiosiftError as error:
        say(f"error: {error}")
        sys.exit(1 if isinstance(error, InputError) else 2)
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
