"""Times biosift through each interface, and beside its baselines on the same cores. docs/results.md has the method."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "TRANSFORMERS_VERBOSITY": "error"}

import requests

import baselines
import biosift
from biosift.runtime.model import cores
from biosift.text.sentences import split_sentences
from biosift.text.tokens import split_words
from biosift.training.recipe import read_recipe
from biosift.training.stages import Job
from biosift.training.train import train_one_stage
from loopback import ray_cluster, serving

ABSTRACT = 220  # words
COPIES, ROUNDS = 8, 3  # of the text and of runs, where interfaces are compared
CLIENTS = 16
FLAIR_WORDS = 4000
SCRIPT = "import biosift, sys; biosift.write(biosift.load().pipe(biosift.read(sys.argv[1])), sys.argv[-1])"


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def time_command(*arguments, texts=(), runs=1, env=None, program=("-m", "biosift", "extract")):
    """From the start of the process to a written file."""
    with tempfile.TemporaryDirectory() as folder:
        biosift.write([biosift.Document(id=str(n), text=text) for n, text in enumerate(texts)], f"{folder}/in.jsonl")
        inputs = [f"{folder}/in.jsonl"] * bool(texts)
        command = [sys.executable, *program, *inputs, *arguments, "-o", f"{folder}/out.jsonl"]
        seconds = [
            timed(lambda: subprocess.run(command, check=True, capture_output=True, env=env)) for _ in range(runs)
        ]
    return statistics.median(seconds)


def sentences_of(texts):
    return [text[start:end] for text in texts for start, end in split_sentences(text)]


def count_words(texts):
    return sum(len(text.split()) for text in texts)


def time_model(model, texts):
    seconds, words = time_command("--model", model, texts=texts, runs=3), count_words(texts)
    start = time_command("--model", model, "--text", sentences_of(texts)[0], runs=5)
    print(f"{model}: {words} words in {seconds:.2f} s, {words / seconds:.0f} a second; one sentence in {start:.2f} s")
    return seconds


def against_bert(texts):
    times = {model: time_model(model, texts) for model in ("genia", "genia-large")}
    for runtime, baseline in zip(("PyTorch", "ONNX Runtime"), baselines.time_bert(sentences_of(texts)), strict=True):
        ratios = ", ".join(f"{model} {baseline / seconds:.1f}x" for model, seconds in times.items())
        print(f"BERT-base in {runtime}: {baseline:.1f} s; {ratios}")


def against_flair(texts, python):
    seconds, words = time_model("pharmaconer", texts), count_words(texts)
    if python:
        sample = sentences_of(texts)[:: max(1, words // FLAIR_WORDS)]
        lines = "\n".join(" ".join(split_words(sentence)) for sentence in sample)
        script = Path(__file__).with_name("flair_tagger.py")
        printed = subprocess.run([python, script], input=lines, text=True, check=True, stdout=subprocess.PIPE).stdout
        rate = count_words(sample) / float(printed.split()[-1])
        print(f"Flair: {rate:.0f} words a second; pharmaconer {words / seconds / rate:.0f}x")


def interfaces(texts):
    """They take turns, so that a slow spell of the machine doesn't fall on one of them."""
    many, times = texts * COPIES, defaultdict(list)
    for _ in range(ROUNDS):
        times["the command"].append(time_command(texts=many))
        times["the library's pipe"].append(time_command(texts=many, program=("-c", SCRIPT)))
        times["one worker"].append(time_command("--workers", "1", texts=many))
        with serving() as address:
            batches = [time_request(f"{address}/extract/batch", documents=texts) for _ in range(COPIES)]
            times["the service's batch"].append(sum(batches))
        with ray_cluster(1, cores()) as (address, env, _):
            times["Ray"].append(time_command("--ray", address, texts=many, env=env))
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    for name, seconds in medians.items():
        spread = f"{min(times[name]):.1f} to {max(times[name]):.1f}"
        print(f"{name}: {seconds:.1f} s ({spread}), {medians['the command'] / seconds:.2f}x the command")
    print(f"a million abstracts: {medians['one worker'] / count_words(many) * ABSTRACT * 1e6 / 3600:.1f} core-hours")


def time_request(address, **body):
    return timed(lambda: requests.post(address, json=body).raise_for_status())


def single_requests(texts):
    with serving() as address, ThreadPoolExecutor(CLIENTS) as pool:
        busy = timed(lambda: list(pool.map(lambda text: time_request(f"{address}/extract", text=text), texts)))
        cuts = statistics.quantiles([1000 * time_request(f"{address}/extract", text=text) for text in texts], n=20)
    print(f"the service, {CLIENTS} clients: {len(texts) / busy:.0f} documents a second")
    print(f"the service, one document: median {cuts[9]:.0f} ms, 95th percentile {cuts[18]:.0f} ms")


def where_the_time_goes(texts):
    model, spent = biosift.load(), Counter()

    def watched(backend, name):
        def run(graph, inputs):
            started, outputs = time.perf_counter(), backend(graph, inputs)
            spent[name if graph == "words" else "the pair scorers"] += time.perf_counter() - started
            return outputs

        return run

    for stage, name in zip(model.stages, ("the tagger", "the event encoder"), strict=True):
        stage.backend = watched(stage.backend, name)
    whole = timed(lambda: list(model.pipe(texts, workers=1)))
    spent["Python"] = whole - spent.total()
    print("once loaded:", ", ".join(f"{name} {seconds / whole:.0%}" for name, seconds in spent.items()))


def training(documents):
    """One epoch of the `events` recipe's event stage, on the sentences that have an entity."""
    settings = ["dev_share=0", "events.training={epochs=1, least_steps=1, skip_empty=0}"]
    recipe, moments = read_recipe("events", settings), []
    with tempfile.TemporaryDirectory() as folder:
        job = Job(documents, report=lambda update: update.epoch_done or moments.append(time.perf_counter()))
        train_one_stage(recipe, "events", job, Path(folder))
    ours = (moments[-1] - moments[0]) * len(moments) / (len(moments) - 1)
    bounds = ((document, *span) for document in documents for span in split_sentences(document.text))
    sentences = [d.text[start:end] for d, start, end in bounds if any(start <= e.start < end for e in d.entities)]
    plain = baselines.time_plain_training(recipe.events.transformer.name, sentences)
    print(f"training: {len(sentences) / ours:.0f} sentences a second, {plain / ours:.1f}x a plain transformers loop")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--english", type=Path, help="texts for genia")
    parser.add_argument("--spanish", type=Path, help="texts for pharmaconer")
    parser.add_argument("--flair", type=Path, help="the Python of an environment that has Flair")
    parser.add_argument("--train", type=Path, help="an event corpus, of which 80 documents are trained on")
    options = parser.parse_args()
    print(f"{cores()} cores")
    if options.spanish:
        against_flair([document.text for document in biosift.read(options.spanish)], options.flair)
    if options.english:
        texts = [document.text for document in biosift.read(options.english)]
        interfaces(texts)
        single_requests(texts)
        where_the_time_goes(texts)
        against_bert(texts)
    if options.train:
        training(list(biosift.read(options.train))[-80:])


if __name__ == "__main__":
    main()
