"""Pages and their files, which ship in the wheel and need no key."""

from pathlib import Path

from starlette.responses import Response

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' data: http: https:",  # a catalogue's pictures are wherever its owner keeps them
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # with no policy allowed, no text can be assigned as markup
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def page_response(content: str | bytes, suffix: str = ".html") -> Response:
    return Response(content, headers=_HEADERS, media_type=_TYPES[suffix])


def static_files(folder: Path) -> dict[str, Path]:
    """By their names within the folder. Only these are served, so no request names a path."""
    return {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.suffix in _TYPES}
