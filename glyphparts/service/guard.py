"""Refuse what other sites' pages send, and bodies that are too large."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 50_000_000
_TOO_LARGE = f"the request is over the limit of {MAX_BODY_BYTES // 10**6} MB"
_OWN_NAMES = ("127.0.0.1", "localhost", "::1")


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := _refusal(Headers(scope=scope), scope["path"])):
            return await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send)
        size = 0

        async def receive_within_limit() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        await self._app(scope, receive_within_limit, send)


def _refusal(headers: Headers, path: str) -> tuple[int, str] | None:
    host = headers.get("host", "")
    # A site can point its own name at this machine, and its pages would then be of our origin.
    if _host_name(host) not in _OWN_NAMES:
        return 403, "ask for this service as 127.0.0.1 or localhost"
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
    if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "requests from other sites' pages are refused"
    length = headers.get("content-length", "")
    return (413, _TOO_LARGE) if length.isdecimal() and int(length) > MAX_BODY_BYTES else None


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
