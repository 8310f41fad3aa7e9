"""Reads a model folder. docs/formats.md describes its files."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

import msgspec
from safetensors import SafetensorError
from safetensors.numpy import load

from biosift.errors import BiosiftError
from biosift.labels.sentence import Floats
from biosift.runtime.arrays import WEIGHT, Arrays, Backend
from biosift.runtime.model import Model
from biosift.runtime.spec import FORMAT_VERSION, ModelSpec, StageSpec
from biosift.runtime.stage import Stage

BUNDLED = Path(__file__).parent.parent / "models"
MANIFEST = "model.json"


class _Versioned(msgspec.Struct):
    version: int


def bundled_models() -> dict[str, Path]:
    return dict(sorted((path.parent.name, path.parent) for path in BUNDLED.rglob(MANIFEST)))


class Folder:
    def __init__(self, source: str | os.PathLike[str]) -> None:
        bundled = bundled_models()
        self.bundled = isinstance(source, str) and source in bundled
        self.path = bundled[str(source)] if self.bundled else Path(source)
        if not (self.path / MANIFEST).is_file():
            raise BiosiftError(f"no model {source}: give a folder with a {MANIFEST}, or one of {', '.join(bundled)}")
        if (version := self._json(MANIFEST, _Versioned).version) > FORMAT_VERSION:
            raise BiosiftError(f"the model {source} has format version {version}, which needs a newer biosift")
        self.spec = self._json(MANIFEST, ModelSpec)

    def model(self, terms: Mapping[str, str] | None = None) -> Model:
        stages = [(name, *self.stage(name)) for name in self.spec.stages]
        schema = self.spec.schema
        return Model(
            self.spec, [Stage(s, schema, arrays, self._backend(n, s, arrays)) for n, s, arrays in stages], terms
        )

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.read(MANIFEST))
        patterns = [f"{stage}.*" for stage in self.spec.stages]
        patterns += [f"../{stage}.safetensors" for stage in self.spec.stages if self.spec.inner]
        for path in sorted(path for pattern in patterns for path in self.path.glob(pattern)):
            digest.update(self.read(str(path.relative_to(self.path))))
        return digest.hexdigest()

    def stage(self, name: str) -> tuple[StageSpec, Arrays]:
        spec = self._json(f"{name}.json", StageSpec)
        file = f"{'../' * self.spec.inner}{name}.safetensors"
        try:
            return spec, load(self.read(file)) if spec.vectors or spec.pooled_words or spec.shared else {}
        except SafetensorError as error:
            raise self._damaged(file, error) from None

    def _backend(self, name: str, spec: StageSpec, arrays: Arrays) -> Backend:
        """ONNX Runtime, on one thread a call, so that callers' threads share the cores."""
        # Its wheels otherwise send telemetry, and write a device id under the home folder.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        shared = {
            key: onnxruntime.OrtValue.ortvalue_from_numpy(a) for key, a in arrays.items() if key.startswith(WEIGHT)
        }
        graphs = {}
        for graph in spec.graphs:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.enable_mem_pattern = False  # it would keep a plan for every shape that it meets
            options.log_severity_level = 3
            if shared and graph == "words":
                options.add_external_initializers(list(shared), list(shared.values()))
            content = self.read(file := f"{name}.{graph}.onnx")
            try:
                session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
            except Exception as error:  # its errors share no narrower class
                raise self._damaged(file, error) from None
            graphs[graph] = session, [i.name for i in session.get_inputs()], [o.name for o in session.get_outputs()]

        def run(graph: str, inputs: Arrays) -> dict[str, Floats]:
            session, takes, gives = graphs[graph]
            return dict(zip(gives, session.run(gives, {key: inputs[key] for key in takes}), strict=True))

        return run

    def read(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except OSError as error:
            raise self._damaged(name, error.strerror) from None

    def _json[T](self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.read(name), type=kind)
        except msgspec.DecodeError as error:
            raise self._damaged(name, error) from None

    def _damaged(self, name: str, cause: object) -> BiosiftError:
        return BiosiftError(f"can't load {self.path / name}: {cause}. Copy or train the model again.")
