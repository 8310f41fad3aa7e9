"""The routes."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from msgspec import json

from biosift.document import Document
from biosift.errors import BiosiftError, InputError
from biosift.formats.jsonl import from_record
from biosift.formats.writing import write
from biosift.interactions.export import write_network
from biosift.interactions.network import build_network
from biosift.runtime.model import cores
from biosift.server.limits import Limits
from biosift.server.messages import (
    Batch,
    ModelInfo,
    One,
    Record,
    Records,
    answer,
    content,
    described,
    parse,
    schemas,
)
from biosift.server.service import Service, from_file, from_inputs
from biosift.view.page import ASSETS

_STATIC = Path(__file__).parent / "static"
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:"


def create_app(models: Sequence[str] = ()) -> FastAPI:
    """`models` are names or folders to serve beside the bundled ones. The first is the default."""
    service = Service(models)
    threads = CapacityLimiter(2 * cores())  # so that a long request on each core doesn't hold up the short ones
    app: FastAPI = FastAPIOffline(title="biosift", version="1", redoc_url=None)
    app.add_middleware(Limits)
    app.mount("/assets", StaticFiles(directory=ASSETS))
    app.mount("/static", StaticFiles(directory=_STATIC))

    async def run[T](work: Callable[[], T]) -> T:
        return await to_thread.run_sync(work, limiter=threads)

    async def as_file(request: Request, writer: Callable[[list[Document], BinaryIO], None]) -> Response:
        records, stream = (await parse(request, Records)).records, io.BytesIO()
        await run(lambda: writer([from_record(json.decode(json.encode(record)), "") for record in records], stream))
        return Response(stream.getvalue(), media_type="application/octet-stream")

    @app.exception_handler(BiosiftError)
    async def unusable(_: Request, error: BiosiftError) -> Response:
        return JSONResponse({"detail": str(error)}, 409)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors())}, 422)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html", headers={"Content-Security-Policy": _POLICY})

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/models", responses={200: content(list[ModelInfo])})
    async def list_models() -> Response:
        """The default comes first."""
        return answer(service.describe())

    @app.post("/extract", **described(One, Record))
    async def extract(request: Request) -> Response:
        one = await parse(request, One)
        results = await run(lambda: service.extract(one.model, from_inputs([one])))
        if results.failed:
            raise InputError(results.failed[0])
        return answer(results.records[0])

    @app.post("/extract/batch", **described(Batch, Records))
    async def extract_batch(request: Request) -> Response:
        batch = await parse(request, Batch)
        return answer(await run(lambda: service.extract(batch.model, from_inputs(batch.documents))))

    @app.post("/extract/file", **described(bytes, Records))
    async def extract_file(request: Request, name: str = "", model: str = "", column: str = "") -> Response:
        """The body is a file in any format that biosift reads, and `column` names a table's text column."""
        items = from_file(name, await request.body(), column or None)
        return answer(await run(lambda: service.extract(model or None, items)))

    @app.post("/convert", **described(Records, bytes))
    async def convert(
        request: Request, to: Literal["jsonl", "csv", "xlsx", "bioc-xml", "bioc-json", "html"]
    ) -> Response:
        """Results as a file."""
        return await as_file(request, lambda records, stream: write(records, stream, format=to))

    @app.post("/network", **described(Records, bytes))
    async def network(
        request: Request,
        to: Literal["csv", "xlsx", "graphml", "sif", "indra", "html"],
        min_papers: Annotated[int, Query(ge=0)] = 1,
    ) -> Response:
        """The network of some results, as a file."""
        return await as_file(
            request,
            lambda records, stream: write_network(build_network(records, min_papers=min_papers), stream, format=to),
        )

    description: dict[str, Any] = app.openapi()  # which FastAPI keeps
    description.setdefault("components", {}).setdefault("schemas", {}).update(schemas())
    return app
