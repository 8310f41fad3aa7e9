"""Safetensors files that also hold a JSON header, under a key that says what kind of file they are."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from biosift.errors import BiosiftError
from biosift.formats.files import write_bytes


def write_tensors(path: Path, kind: str, header: object, tensors: Mapping[str, Tensor]) -> None:
    plain = {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    write_bytes(path, save(plain, {kind: msgspec.json.encode(header).decode()}))


def read_tensors[T](path: Path, kind: str, header: type[T], wanted: str) -> tuple[T, dict[str, Tensor]]:
    """`wanted` describes the kind of file, for the error."""
    try:
        with safe_open(path, "pt") as file:
            return msgspec.json.decode((file.metadata() or {})[kind], type=header), load_file(path)
    except OSError, SafetensorError, KeyError:
        raise BiosiftError(f"{path} is not {wanted}") from None
