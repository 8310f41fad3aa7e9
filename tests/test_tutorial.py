"""The tutorial's commands, as they are written, with few training steps."""

import re
import shlex
from pathlib import Path

import requests

import biosift
from builders import toy_corpus
from loopback import serving

PAGE = (Path(__file__).parent.parent / "docs/tutorial.md").read_text("utf-8")
SHORT = "training={epochs=1, least_steps=40, batch_sentences=8, skip_empty=0, learning_rate=0.005}"


def test_from_a_brat_folder_to_a_served_model(cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    biosift.write(toy_corpus(40, 1), "corpus", format="brat")
    biosift.write(toy_corpus(5, 2), "texts", format="text")
    *commands, serve = [shlex.split(line)[1:] for line in re.findall(r"^biosift .*", PAGE, re.MULTILINE)]
    for command in commands:
        short = ["--threads=1", f"--set=entities.{SHORT}", f"--set=events.{SHORT}"] * (command[0] == "train")
        run = cli(*command, *short)
        assert run.status == 0, run.err
        if "brat" in command:  # an annotator's correction
            with Path("corpus/batch-2/doc2-4.ann").open("a") as file:
                file.write("T90\tProtein 4 9\tcells\n")
    assert "45 documents" in run.err
    assert "CC BY-SA" in Path("my-model-2/README.md").read_text()
    with serving(*serve[1:]) as address:
        record = requests.post(f"{address}/extract", json={"text": "KLM2 induces ABC4 expression."}).json()
    assert (record["model"], [event["type"] for event in record["events"]]) == (
        "my-model-2",
        ["Expression", "Increase"],
    )
