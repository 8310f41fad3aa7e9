"""Worker processes, and a real two-node Ray cluster on loopback, against the plain local run."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from loopback import ray_cluster

SCRIPTS = Path(sys.executable).parent
OPTIONS = "--model", "pharmaconer"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """One file large enough to be shared out, with a bad record, and several small ones."""
    folder = tmp_path_factory.mktemp("notes")
    lines = [json.dumps({"text": f"Día {n}: sigue con omeprazol y sin fiebre. " * 20}) for n in range(1200)]
    (folder / "a.jsonl").write_text("\n".join([*lines[:700], "{broken", *lines[700:]]))
    for number in range(5):
        (folder / f"b{number}.txt").write_text(f"Toma {number} mg de warfarina.")
    (folder / "c.xml").write_text(
        "<PubmedArticleSet><DeleteCitation><PMID>4</PMID></DeleteCitation></PubmedArticleSet>"
    )
    return folder


def start(*arguments, env=None):
    command = [SCRIPTS / "biosift", "extract", *OPTIONS, *arguments]
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def journalled(folder):
    return sum(path.stat().st_size for path in folder.glob(".*.resume")) > 10_000


@pytest.fixture(scope="module")
def local(inputs):
    return start(inputs, "--workers", "1").communicate()[0]


def test_processes_give_the_local_result_and_end_with_their_command(inputs, local, tmp_path):
    arguments = inputs, "--workers", "5", "-o", tmp_path / "out.jsonl"
    with start(*arguments) as process:
        wait_for(lambda: journalled(tmp_path))
        children = psutil.Process(process.pid).children()
        process.kill()
    assert len(children) >= 5
    wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert "1206 read, 1205 written, 1 failed" in start(*arguments).communicate()[1]
    assert (tmp_path / "out.jsonl").read_text("utf-8") == local


@pytest.fixture(scope="module")
def cluster():
    with ray_cluster(nodes=2, cores=1) as parts:
        yield parts


def test_ray_gives_the_local_result_though_a_worker_is_killed(inputs, local, cluster, tmp_path):
    address, env, nodes = cluster

    def busy():
        workers = [[p for p in node.children(recursive=True) if "ray::_work" in str(p.cmdline())] for node in nodes]
        return all(workers) and journalled(tmp_path) and workers[1][0]

    with start(inputs, "--ray", address, "-o", tmp_path / "out.jsonl", env=env) as process:
        wait_for(busy).kill()
        messages = process.communicate()[1]
    assert (process.returncode, messages.count("a.jsonl:701"), messages.count("as deleted")) == (1, 1, 1)
    assert (tmp_path / "out.jsonl").read_text("utf-8") == local


def test_a_killed_ray_run_goes_on(inputs, local, cluster, tmp_path):
    address, env, _ = cluster
    arguments = inputs, "--ray", address, "-o", tmp_path / "out.jsonl"
    with start(*arguments, env=env) as process:
        wait_for(lambda: journalled(tmp_path))
        process.kill()
    assert not (tmp_path / "out.jsonl").exists()
    assert "1206 read, 1205 written, 1 failed" in start(*arguments, env=env).communicate()[1]
    assert (tmp_path / "out.jsonl").read_text("utf-8") == local


def test_ray_needs_files(cli):
    assert cli("extract", "-", "--ray", "auto").status == 2
