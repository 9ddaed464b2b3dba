"""What the server answers. No address names a path on disk: files are looked up in tables."""

import io
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from cotube.boxes import size
from cotube.errors import CotubeError, UsageError
from cotube.live.background import Background
from cotube.live.clicking import box_at
from cotube.live.frames import frame_at
from cotube.live.session import Session
from cotube.networks.segmenter import Segmenter
from cotube.review.media import Media, digest
from cotube.review.page import STATIC
from cotube.review.video_data import script, to_json
from cotube.types import Image, Video
from cotube.video import sources_of


class Routes:
    """The handlers of one session."""

    def __init__(self, session: Session, background: Background, weights: Path | None) -> None:
        self._session, self._background, self._weights = session, background, weights
        self._sources = sources_of(session.run)
        self._names = {digest(name): name for name in session.videos}
        self._decoding = threading.Lock()
        pictures = [one for one in session.page.media.values() if isinstance(one, Media)]
        self._files = {
            name: session.page.folder / name for one in pictures for name in (one.preview, one.strip)
        }
        self._files |= {f"assets/{file.name}": file for file in (STATIC / "assets").iterdir()}
        self._files[""] = STATIC / "index.html"

    def app(self) -> Starlette:
        routes = [
            Route("/data/run.js", self._index),
            Route("/data/{id}.js", self._details),
            Route("/frames/{id}/{number:int}", self._frame),
            Route("/news", self._news, methods=["GET"]),
            Route("/news", _taking_json(self._edit), methods=["POST"]),
            Route("/segment", _taking_json(self._segment), methods=["POST"]),
            Route("/export", _taking_json(self._export), methods=["POST"]),
            Route("/{name:path}", self._file),
        ]
        return Starlette(routes=routes, exception_handlers={CotubeError: _refusal, OSError: _refusal})

    def _file(self, request: Request) -> Response:
        if (path := self._files.get(request.path_params["name"])) is None or not path.is_file():
            raise HTTPException(404)
        return FileResponse(path)

    def _video(self, request: Request) -> Video:
        if (name := self._names.get(request.path_params["id"])) is None:
            raise HTTPException(404)
        return self._session.video(name)

    def _index(self, _: Request) -> Response:
        self._session.follow_hints()  # They may have been edited by hand.
        self._background.notice_hints()
        revision, index = self._session.index()
        exports = {name: str(folder) for name, folder in self._background.export_folders().items()}
        text = script("const run", index | {"live": {"revision": revision, "exports": exports}})
        return Response(text, media_type="text/javascript")

    def _details(self, request: Request) -> Response:
        return Response(self._session.details(self._video(request).name), media_type="text/javascript")

    def _news(self, request: Request) -> Response:
        since = request.query_params.get("since", "")
        # In this order, so that the page has the new boxes by the time that it says so.
        activity = self._background.activity()
        revision, videos = self._session.changes(int(since) if since.isdecimal() else -1)
        news = {"revision": revision, "videos": videos, "activity": activity}
        return Response(to_json(news), media_type="application/json")

    def _edit(self, request: Request, body: Any) -> Response:
        self._session.edit(body["steps"])
        self._background.notice_edit()
        return self._news(request)

    def _export(self, _: Request, body: Any) -> Response:
        self._background.export(body["format"])
        return JSONResponse({})

    def _frame(self, request: Request) -> Response:
        file = io.BytesIO()
        Pillow.fromarray(self._pixels(self._video(request), request.path_params["number"])).save(
            file, "JPEG", quality=95, subsampling=0
        )
        return Response(file.getvalue(), media_type="image/jpeg")

    def _segment(self, _: Request, body: Any) -> Response:
        video, point = self._session.video(body["video"]), np.array(body["point"], np.float32).reshape(2)
        if not ((point >= 0) & (point <= (video.width, video.height))).all():
            raise UsageError("The click is outside the picture. Click on an object.")
        sizes = [size(tube.boxes) for tube in self._session.shown(video.name).tubes]
        usual = float(np.median(np.concatenate(sizes))) if sizes else None
        box = box_at(self._pixels(video, body["frame"]), point, usual, Segmenter(self._weights))
        return JSONResponse({"box": None if box is None else box.tolist()})

    def _pixels(self, video: Video, number: int) -> Image:
        with self._decoding:  # One at a time, since a reviewer who steps quickly asks for many.
            return frame_at(self._sources[video.name], video, number).rgb()


def _taking_json(handler: Callable[[Request, Any], Response]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(handler, request, await request.json())
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise UsageError(
                f"The server could not follow this request ({error!r}). Reload the page."
            ) from error

    return endpoint


def _refusal(_: Request, error: Exception) -> Response:
    text = str(error).encode("utf-8", "backslashreplace")
    return PlainTextResponse(text, 400 if isinstance(error, UsageError) else 500)
