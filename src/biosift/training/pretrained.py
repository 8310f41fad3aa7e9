"""Starts a network's features from a pretrained transformer."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from msgspec import Raw
from msgspec.structs import replace
from torch import Tensor
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from biosift.errors import BiosiftError
from biosift.runtime.features import PieceTable
from biosift.runtime.spec import Pieces
from biosift.training.recipe import Transformer
from biosift.training.tables import read_vectors

PRETRAINED = "embedding.pretrained.weight"

_WINDOW = 256
_JOIN_FROM = 5  # a rarer word stays in pieces, which the encoder already knows how to read


class Encoder(NamedTuple):
    pieces: Pieces
    config: dict[str, Any]
    weights: dict[str, Tensor]


def read_encoder(settings: Transformer, words: Iterable[str], data: Path) -> Encoder:
    """A Hugging Face encoder. A pruned vocabulary keeps the pieces of `words`."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(settings.name, add_prefix_space=True)
        model = AutoModel.from_pretrained(settings.name, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise BiosiftError(f"can't load the encoder {settings.name}: {error}\nChoose another with --encoder.") from None
    table = model.get_input_embeddings().weight.detach()
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    sample = backend.encode("a")
    first, stop = sample.sequence_ids.index(0), len(sample.ids) - sample.sequence_ids[::-1].index(0)
    pieces = Pieces(
        Raw(backend.to_str().encode()),
        opening=tuple(sample.ids[:first]),
        closing=tuple(sample.ids[stop:]),
        unknown=tokenizer.unk_token_id,
        padding=tokenizer.pad_token_id,
        mask=tokenizer.mask_token_id or tokenizer.unk_token_id,
        limit=min(_WINDOW, model.config.max_position_embeddings - 4),
        size=len(table),
    )
    if settings.vocabulary:
        pieces, kept = _prune(pieces, [*words, *read_vectors(data / settings.vocabulary)[0].words])
        table = table[kept]

    model.set_input_embeddings(None)
    model.pooler = None
    weights = {f"encoder.{name}": weight for name, weight in model.state_dict().items()}
    config = {key: value for key, value in json.loads(model.config.to_json_string(False)).items() if key[0] != "_"}
    return Encoder(pieces, config, weights | {PRETRAINED: table})


def join_pieces(encoder: Encoder, words: Counter[str], masks: Iterable[str], most: int) -> Encoder:
    """With one more piece for each entity mask, and for the `most` commonest words of several pieces."""
    spelling = PieceTable(encoder.pieces).spelling
    counts = Counter[tuple[int, ...]]()
    for word, count in words.items():
        counts[spelling(word)] += count
    frequent = [parts for parts, count in counts.most_common() if len(parts) > 1 and count >= _JOIN_FROM]
    joined = tuple(dict.fromkeys([*encoder.pieces.joined, *map(spelling, masks), *frequent[:most]]))
    table = encoder.weights[PRETRAINED]
    centre = table.mean(0)
    sums = [centre + (table[list(parts)] - centre).sum(0) / len(parts) ** 0.5 for parts in joined] or [centre]
    weights = encoder.weights | {"embedding.joined.weight": torch.stack(sums)}
    return Encoder(replace(encoder.pieces, joined=joined), encoder.config, weights)


def _prune(pieces: Pieces, words: Iterable[str]) -> tuple[Pieces, list[int]]:
    """Keep the pieces that spell these words, and all short ASCII ones, so that any other word can be spelled too."""
    tokenizer = json.loads(bytes(pieces.tokenizer))
    if tokenizer["model"]["type"] != "WordPiece":
        raise BiosiftError("the vocabulary setting needs an encoder with a WordPiece tokenizer; set it to none")
    spelling = PieceTable(pieces).spelling
    vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
    kept = {number for word in words for number in spelling(word)}
    kept |= {number for piece, number in vocabulary.items() if piece.isascii() and len(piece.lstrip("#")) <= 2}
    kept |= {*pieces.opening, *pieces.closing, pieces.unknown, pieces.padding, pieces.mask}
    new = {old: number for number, old in enumerate(sorted(kept))}
    tokenizer["model"]["vocab"] = {piece: new[old] for piece, old in vocabulary.items() if old in new}
    tokenizer |= {"added_tokens": [], "post_processor": None}
    return Pieces(
        Raw(json.dumps(tokenizer).encode()),
        opening=tuple(new[old] for old in pieces.opening),
        closing=tuple(new[old] for old in pieces.closing),
        unknown=new[pieces.unknown],
        padding=new[pieces.padding],
        mask=new[pieces.mask],
        limit=pieces.limit,
        size=len(new),
    ), list(new)
