"""The routes."""

import io
from collections.abc import Awaitable, Callable
from functools import partial
from importlib import metadata, resources
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from glyphparts.errors import GlyphpartsError
from glyphparts.inputs.charsets import is_charset_name
from glyphparts.inputs.images import read_image
from glyphparts.service.corrections import save_correction
from glyphparts.service.guard import Guard
from glyphparts.service.readers import ServedModel
from glyphparts.service.review import Review

MAX_PAGES = 100
_PREVIEW = 1200, 800
_FILES = {"/": "index.html", "/page.js": "page.js", "/page.css": "page.css"}
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class ClassifyOptions(BaseModel):
    """Find which one character an image shows."""

    model_config = ConfigDict(extra="forbid")

    chars: str | None = Field(None, description="The characters that may be answered.")
    charset: str | None = Field(None, description="A named charset, such as digits.")
    min_confidence: float | None = Field(None, description="Give no answer below this.")


class ReadOptions(ClassifyOptions):
    """Read an image of one word or line."""

    pattern: str | None = Field(None, description="A regular expression that the text must match.")


class SpotOptions(ReadOptions):
    """Find and read the text of a whole image."""

    region: list[str] | None = Field(None, description="Read only this X,Y,W,H. Repeatable.")


class Correction(BaseModel):
    path: str
    text: Annotated[str, Field(max_length=20_000)] | None


def make_app(served: ServedModel, review: Review | None, workers: int) -> FastAPI:
    # Its own pages of documentation would load scripts from the internet.
    app = FastAPI(
        title="glyphparts", version=metadata.version("glyphparts"), docs_url=None, redoc_url=None
    )
    app.add_middleware(Guard)
    for kind in (
        HTTPException,
        RequestValidationError,
        ValidationError,
        GlyphpartsError,
        OSError,
        ClientDisconnect,
    ):
        app.add_exception_handler(kind, _refuse)
    cores = CapacityLimiter(workers)
    for name, options in (
        ("classify", ClassifyOptions),
        ("read", ReadOptions),
        ("spot", SpotOptions),
    ):
        answer = _answerer(served, name, options, cores)
        extra = _described(options)
        app.post(f"/{name}", name=name, description=options.__doc__, openapi_extra=extra)(answer)
    for route, name in _FILES.items():
        app.add_route(route, _file(name), include_in_schema=False)

    @app.get("/status")
    def status() -> dict[str, Any]:
        """The model in use, and the table that corrections go to."""
        return {"model": str(served.current().path), "table": review and str(review.table)}

    if review:
        app.include_router(_review_routes(review))
    return app


def _answerer(
    served: ServedModel, kind: str, options: type[ClassifyOptions], cores: CapacityLimiter
) -> Callable[[Request], Awaitable[Response]]:
    def read(data: bytes, given: dict[str, Any]) -> Response:
        results = served.current().reader(kind, **given).read_now(data, MAX_PAGES + 1)
        if len(results) > MAX_PAGES:
            raise HTTPException(413, f"the file is over the limit of {MAX_PAGES} pages or frames")
        records = [each.record() for each in results]
        status = 200 if any(each.error is None for each in results) else 422
        return JSONResponse(records[0] if len(records) == 1 else records, status)

    async def answer(request: Request) -> Response:
        given = _options(options, request) if request.scope["query_string"] else {}
        return await to_thread.run_sync(partial(read, await request.body(), given), limiter=cores)

    return answer


def _options(options: type[ClassifyOptions], request: Request) -> dict[str, Any]:
    query: dict[str, Any] = dict(request.query_params)
    if "region" in query:
        query["region"] = request.query_params.getlist("region")
    given = options.model_validate(query).model_dump(exclude_none=True)
    if "charset" in given and not is_charset_name(given["charset"]):  # or it would name a file
        raise HTTPException(422, "charset must be a name, such as digits or cyrillic")
    if "region" in given:
        given["regions"] = tuple(given.pop("region"))
    return given


def _described(options: type[ClassifyOptions]) -> dict[str, Any]:
    image = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    return {
        "parameters": [
            {
                "name": name,
                "in": "query",
                "description": each["description"],
                "schema": each["anyOf"][0],
            }
            for name, each in options.model_json_schema()["properties"].items()
        ],
        "requestBody": {
            "required": True,
            "description": "An image file's bytes.",
            "content": image,
        },
        "responses": {
            "200": {"description": "The record of `--format jsonl`, or a list for several pages."},
            "4XX": {"description": "An object whose `error` names the cause."},
        },
    }


def _file(name: str) -> Callable[[Request], Response]:
    content = (resources.files(__package__) / "page" / name).read_bytes()
    return lambda request: Response(content, 200, _HEADERS, _TYPES[name.partition(".")[2]])


def _review_routes(review: Review) -> APIRouter:
    routes = APIRouter(tags=["the page"])

    def path_of(name: str) -> Any:
        if (path := review.path_of(name)) is None:
            raise HTTPException(404, "the folder has no such image")
        return path

    @routes.get("/readings")
    def readings(count: Annotated[int, Query(ge=0)] = 50, refresh: bool = False) -> dict[str, Any]:
        """The folder's readings, the least sure first and the corrected ones last."""
        records, pending = review.listing(refresh)
        checked = sum(each["correction"] is not None for each in records)
        return {
            "readings": records[:count],
            "total": len(records),
            "checked": checked,
            "pending": pending,
        }

    @routes.get("/picture", response_class=Response)
    def picture(path: str) -> Response:
        """One of the folder's images as a PNG, whatever its format."""
        image = Image.fromarray(read_image(path_of(path)))
        image.thumbnail(_PREVIEW)
        image.save(out := io.BytesIO(), "PNG", compress_level=1)
        return Response(out.getvalue(), 200, _HEADERS, "image/png")

    @routes.put("/correction", status_code=204)
    def correct(correction: Correction) -> None:
        """Save an image's text, or with null take it back."""
        path_of(correction.path)
        lines = (correction.text or "").splitlines()
        text = "\n".join(" ".join(each.split()) for each in lines if each.strip())
        save_correction(review.table, correction.path, None if correction.text is None else text)

    @routes.post("/teaching", status_code=202)
    def teach() -> None:
        """Start teaching from the corrections."""
        review.start_teaching()

    @routes.get("/teaching")
    def teaching() -> dict[str, Any]:
        """Its progress, and at the end the error rates and the new model."""
        return review.teaching

    return routes


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        return JSONResponse({"error": ascii(first["loc"][-1]) + f": {first['msg']}"}, 422)
    return JSONResponse({"error": str(error)}, 507 if isinstance(error, OSError) else 422)
