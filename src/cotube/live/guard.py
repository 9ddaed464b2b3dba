"""Who may talk to the server: a page that it served itself, to a browser that has its token."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOSTS = ("127.0.0.1", "localhost")
"""With any port, since an SSH tunnel may use another. Other names could be a web site's, aimed at us."""
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    """Serve `app` below /TOKEN/. A cookie would not do, since browsers send it to every port of a host."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        fault = _fault(Headers(scope=scope), scope["path"], token)
        answer = PlainTextResponse(fault, 403) if fault else app
        await answer({**scope, "root_path": f"/{token}"}, receive, send_with_headers)

    return guard


def _fault(headers: Headers, path: str, token: str) -> str | None:
    host = headers.get("host", "")
    if host.partition(":")[0] not in HOSTS:
        return f"This server answers only as {' or '.join(HOSTS)}. From another computer, use an SSH tunnel."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "This server answers only its own page."
    if not secrets.compare_digest(path.removeprefix("/").partition("/")[0].encode(), token.encode()):
        return "The token is missing or old. Open the whole address that `cotube review --live` printed."
    return None
