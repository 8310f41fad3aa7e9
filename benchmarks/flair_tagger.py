"""Prints the seconds that Flair takes for the sentences on standard input, with the Spanish paper's architecture.

It runs in an environment of its own, which needs only `pip install flair`. The sizes are the published ones, and the
weights are random, which takes the same time. A table of words stands in for BPEmb, which saves Flair the segmenting.
"""

import os
import sys
import tempfile
import time

with tempfile.TemporaryDirectory() as cache:
    os.environ["FLAIR_CACHE_ROOT"] = cache
    from flair.data import Dictionary, Sentence
    from flair.embeddings import FlairEmbeddings, PooledFlairEmbeddings, StackedEmbeddings, WordEmbeddings
    from flair.models import LanguageModel, SequenceTagger

    def dictionary(items, unknown):
        made = Dictionary(add_unk=unknown)
        for item in items:
            made.add_item(item)
        return made

    lines = sys.stdin.read().splitlines()
    sentences = [Sentence(line.split()) for line in lines]
    characters = dictionary(sorted(set("\n".join(lines))), True)
    words = {word: number for number, word in enumerate({word for line in lines for word in line.split()})}
    models = [LanguageModel(characters, forward, hidden_size=2048, nlayers=1) for forward in (True, False)]
    stack = [PooledFlairEmbeddings(FlairEmbeddings(m, name=f"lm{i}"), pooling="mean") for i, m in enumerate(models)]
    stack += [
        WordEmbeddings(None, vocab=words, embedding_length=n, name=f"w{i}") for i, n in enumerate([600, 300, 300])
    ]
    tags = dictionary(["O", *(f"{prefix}-{kind}" for kind in "ABC" for prefix in "BIES")], False)
    tagger = SequenceTagger(StackedEmbeddings(stack), tags, "ner", hidden_size=256, use_crf=True).eval()
    started = time.perf_counter()
    tagger.predict(sentences, mini_batch_size=32)
    print(time.perf_counter() - started)
