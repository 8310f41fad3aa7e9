"""What biosift is timed against: BERT-base in PyTorch and in ONNX Runtime, and a plain transformers training loop."""

import random
import tempfile
import time

import onnxruntime
import torch
from transformers import AutoModel, AutoModelForTokenClassification, AutoTokenizer

from biosift.runtime.model import cores
from biosift.text.windows import chunks

BERT = "google-bert/bert-base-cased"
SAMPLE = 8  # ONNX Runtime is timed on one batch in so many


def time_bert(sentences):
    """Seconds for the fp32 forward passes alone, over sentences sorted by length: in PyTorch, and in ONNX Runtime."""
    tokenizer, model = AutoTokenizer.from_pretrained(BERT), AutoModel.from_pretrained(BERT, dtype=torch.float32)
    rows = sorted(tokenizer(sentences, truncation=True)["input_ids"], key=len)
    batches = [dict(tokenizer.pad({"input_ids": batch}, return_tensors="pt")) for batch in chunks(rows, len, 1024)]
    torch.set_num_threads(cores())
    with torch.inference_mode():
        in_torch = _time_batches(lambda batch: model(**batch), batches)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    shapes = {name: dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC) for name in batches[0]}
    with tempfile.TemporaryDirectory() as folder:
        torch.onnx.export(model, (), f"{folder}/bert.onnx", kwargs=batches[0], dynamic_shapes=shapes, verbose=False)
        session = onnxruntime.InferenceSession(f"{folder}/bert.onnx", options)
        sample = [{name: values.numpy() for name, values in b.items()} for b in batches[SAMPLE // 2 :: SAMPLE]]
        in_onnx = _time_batches(lambda batch: session.run(None, batch), sample)
    return in_torch, in_onnx * sum(b["input_ids"].numel() for b in batches) / sum(b["input_ids"].size for b in sample)


def time_plain_training(encoder, sentences):
    """Seconds to train a token classifier on the sentences once, as the library's examples do: shuffled, 32 a batch."""
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModelForTokenClassification.from_pretrained(encoder)
    optimizer = torch.optim.AdamW(model.train().parameters(), 5e-5)

    def step(texts):
        batch = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        model(**batch, labels=batch["attention_mask"]).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return _time_batches(step, list(chunks(random.Random(0).sample(sentences, len(sentences)), lambda _: 1, 32)))


def _time_batches(run, batches):
    run(batches[0])
    started = time.perf_counter()
    for batch in batches:
        run(batch)
    return time.perf_counter() - started
