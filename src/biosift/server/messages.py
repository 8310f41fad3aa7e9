"""What the service takes and gives, as types from which both its parsing and its OpenAPI description come."""

from typing import Any

import msgspec
from fastapi import HTTPException, Request, Response
from msgspec import Struct

from biosift.document import Document

_JSON = "application/json"
_REFERENCE = "#/components/schemas/{name}"


class Mention(Struct, omit_defaults=True):
    type: str
    start: int
    end: int
    id: str | None = None
    concept: str | None = None


class Input(Struct):
    """With `entities`, those are used in place of the model's own."""

    text: str
    id: str = ""
    entities: list[Mention] | None = None


class One(Input):
    model: str | None = None


class Batch(Struct):
    documents: list[str | Input]
    model: str | None = None


class Record(Document, frozen=True, kw_only=True):
    """As a line of JSON Lines output."""

    version: int = 1


class Records(Struct):
    """Each input is among the records, in order, or is named in `failed` with the cause."""

    records: list[Record]
    failed: list[str] = []


class ModelInfo(Struct):
    name: str
    description: str
    entities: tuple[str, ...]
    events: list[str]
    scores: dict[str, dict[str, float]]
    licence: str


class Problem(Struct):
    detail: str


_PROBLEMS = {
    404: "No such model",
    409: "The annotations don't fit the text, or the text doesn't suit the default model",
    413: "The request is too large",
    422: "The request is malformed",
    503: "Too many requests are waiting",
}


def schemas() -> dict[str, Any]:
    return msgspec.json.schema_components([One, Batch, Records, ModelInfo, Problem], ref_template=_REFERENCE)[1]


def content(kind: object) -> dict[str, Any]:
    """An OpenAPI body: a file for `bytes`, and else JSON."""
    if kind is bytes:
        return {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
    return {"content": {_JSON: {"schema": msgspec.json.schema_components([kind], ref_template=_REFERENCE)[0][0]}}}


def described(takes: object, gives: object) -> dict[str, Any]:
    """The options for a POST route."""
    problems = {status: {"description": text, **content(Problem)} for status, text in _PROBLEMS.items()}
    return {
        "openapi_extra": {"requestBody": {"required": takes is not bytes, **content(takes)}},
        "responses": {200: content(gives), **problems},
        "response_class": Response,
    }


async def parse[T](request: Request, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(await request.body(), type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HTTPException(422, f"the body is not the JSON that /docs describes: {error}") from None


def answer(message: object) -> Response:
    return Response(msgspec.json.encode(message), media_type=_JSON)
