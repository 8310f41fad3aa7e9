"""From a model folder back to PyTorch, for further training or a GPU."""

from collections.abc import Mapping

import msgspec
import onnx
import torch
from onnx.numpy_helper import to_array

from biosift.errors import BiosiftError
from biosift.runtime.arrays import SCALE, WEIGHT, to_floats
from biosift.runtime.folder import Folder
from biosift.runtime.model import Model
from biosift.training.network import Network
from biosift.training.recipe import StageRecipe


def restore(folder: Folder, stage: str, device: str = "cpu") -> Network:
    """One stage's network, with the weights of its graphs as floats."""
    require_device(device)
    if stage not in folder.spec.stages:
        raise BiosiftError(f"{folder.spec.name} has no {stage} stage")
    spec, arrays = folder.stage(stage)
    shared = {name: array for name, array in arrays.items() if name.startswith(WEIGHT)}
    arrays = {name: array for name, array in arrays.items() if name not in shared}
    network = Network(msgspec.convert(folder.spec.recipe[stage], StageRecipe), spec, folder.spec.schema, arrays)
    stored = {
        weight.name.removeprefix(WEIGHT): shared[weight.name] if weight.name in shared else to_array(weight)
        for graph in spec.graphs
        for weight in onnx.load_from_string(folder.read(f"{stage}.{graph}.onnx")).graph.initializer
    }
    weights = {
        name: to_floats(stored, name) if name + SCALE in stored else stored[name] for name in network.state_dict()
    }
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    return network.to(device).eval()


def gpu_model(folder: Folder, terms: Mapping[str, str] | None = None) -> Model:
    return Model(folder.spec, [restore(folder, name, "cuda").stage() for name in folder.spec.stages], terms)


def require_device(device: str) -> None:
    if device == "cuda":
        if not torch.cuda.is_available():
            raise BiosiftError("PyTorch finds no CUDA GPU here. Use --device cpu, or install a CUDA build of torch.")
        torch.backends.cudnn.allow_tf32 = False  # its rounding would let a score depend on the batch
