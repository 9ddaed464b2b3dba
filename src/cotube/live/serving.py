"""`live_review`: hold a run's folder, and serve its page until the caller is done."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from cotube.errors import UsageError
from cotube.formats.run import read_record, read_run
from cotube.intake import Location, weights_folder
from cotube.live.background import Background
from cotube.live.guard import HOSTS, guarded
from cotube.live.routes import Routes
from cotube.live.session import Session
from cotube.review.inputs import ResultOrPath
from cotube.review.page import build_page
from cotube.runtime.lock import locked, reserved
from cotube.runtime.side_by_side import Progress

LINGER = 2
"""Seconds for which a request that is under way may delay the end."""


@contextmanager
def live_review(
    out: Location,
    truth: ResultOrPath | None = None,
    *,
    port: int = 0,
    workers: int | None = None,
    device: str = "auto",
    weights: Location | None = None,
    progress: Progress | None = None,
) -> Iterator[str]:
    """Serve a run's review page on this computer, and yield its address, which holds the secret token.

    Edits are saved to OUT/hints.csv at once, and learnt in the background. Meanwhile no other program can
    write to `out`. `workers`, `device` and `weights` are as in `localize`.

    Args:
        truth: True boxes to draw too, in any form that `cotube.load` reads.
        port: By default, any that is free.
        progress: Called while the previews are made, with a step's name, the frames done and their total.
    """
    read_record(folder := Path(out).resolve())  # Before the lock, which would make a mistyped folder.
    options = {"workers": workers, "device": device, "weights": (weights := weights_folder(weights))}
    with ExitStack() as stack:
        stack.enter_context(reserved(folder))
        listener = stack.enter_context(_listening(port))
        page = build_page(run := read_run(folder), truth, progress)
        stack.enter_context(locked(page.folder))  # Building it again would replace the thumbnails in use.
        session, token = Session(folder, run, page), secrets.token_urlsafe(24)
        background = stack.enter_context(Background(session, options))
        stack.enter_context(_serving(guarded(Routes(session, background, weights).app(), token), listener))
        yield f"http://{HOSTS[0]}:{listener.getsockname()[1]}/{token}/"


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOSTS[0], port))
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Cannot listen on port {port} ({error}). Choose another, or leave it out."
        ) from None


@contextmanager
def _serving(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=LINGER,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="cotube-server")
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
