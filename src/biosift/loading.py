"""Turns a model folder into a model, on the CPU or a GPU."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from biosift.errors import BiosiftError, needs_extra
from biosift.formats.terms import read_terms

if TYPE_CHECKING:
    from biosift.runtime.model import Model

Device = Literal["cpu", "cuda"]


def load(
    model: str | os.PathLike[str] = "genia", *, device: Device = "cpu", terms: str | os.PathLike[str] | None = None
) -> Model:
    """A bundled model by name, or one from a folder. `terms` is a table of names and codes to link mentions to."""
    from biosift.runtime.folder import Folder

    if device not in ("cpu", "cuda"):
        raise BiosiftError(f'device is "cpu" or "cuda", not {device!r}')
    folder = Folder(model)
    codes = read_terms(Path(terms)) if terms else None
    if device == "cpu":
        return folder.model(codes)
    with needs_extra("train"):
        from biosift.training.restore import gpu_model
    return gpu_model(folder, codes)
