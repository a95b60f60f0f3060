"""Serves the console's page at / and its files under /console/."""

import hashlib
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

_STATIC = Path(__file__).with_name("static")
_PAGE = _STATIC / "index.html"

# Not from `mimetypes`: some systems call .js plain text, and a browser then refuses the module.
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

# The page shows text from anyone. With no Trusted Types policy allowed, no string can become HTML.
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)

_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def routes() -> list[BaseRoute]:
    # A request only picks from this list, so its path never reaches the file system.
    files = {
        path.relative_to(_STATIC).as_posix(): path
        for path in _STATIC.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }

    def page(request: Request) -> Response:
        return _reply(request, _PAGE, "text/html")

    def file(request: Request) -> Response:
        path = files.get(request.path_params["name"])
        if path is None:
            raise HTTPException(404)
        return _reply(request, path, _MEDIA_TYPES[path.suffix])

    return [Route("/", page), Route("/console/{name:path}", file)]


def _reply(request: Request, path: Path, media_type: str) -> Response:
    content = path.read_bytes()
    # By content, since an image's files may have the same time in every release.
    tag = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
    headers = {**_HEADERS, "ETag": tag}
    # A proxy that compresses sends the tag back with "W/" before it.
    if tag in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=media_type, headers=headers)
