"""What the live page shows: the last run, with each video that was edited since linked again."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cotube.errors import UsageError
from cotube.formats.changes import digest
from cotube.formats.hints import apply_hints, stored_hints
from cotube.jobs.relink import relinked
from cotube.live.carrying import with_carried
from cotube.live.steps import parse_step, save_steps
from cotube.review.inputs import only
from cotube.review.media import Media
from cotube.review.page import Page
from cotube.review.run_data import run_data
from cotube.review.video_data import VideoData
from cotube.types import Result, Source, Video


@dataclass(frozen=True)
class _View:
    """One video as it is shown."""

    result: Result
    hints: Result
    revision: int
    provisional: tuple[int, ...] = ()


class Session:
    """The state of one live review. Its methods may be called from any thread."""

    def __init__(self, out: Path, run: Result, page: Page) -> None:
        self.out, self.page, self.run = out, page, run
        self.videos = {video.name: video for video in run.videos if video.name in page.media}
        self._lock = threading.RLock()
        self._views: dict[str, _View] = {}
        self._revision = 0
        self._learnt = Result()
        self.adopt(run)

    def hints(self) -> Result:
        """Return the hints as they are on disk."""
        return stored_hints(self.out, self._names())

    def is_behind(self) -> bool:
        """Tell whether the stored run was made with other hints."""
        return self.run.versions.get("hints", "") != digest(self.hints())

    def video(self, name: str) -> Video:
        """Look up a video that the page names."""
        if name not in self.videos:
            raise UsageError(f"This run has no video {name!r}. Reload the page.")
        return self.videos[name]

    def edit(self, steps: Iterable[Mapping[str, Any]]) -> None:
        """Save the page's steps, all or none, and let the boxes around them follow."""
        parsed = [parse_step(step, self.video(step["video"])) for step in steps]
        with self._lock:
            save_steps(self.out, parsed, self._names())
            self.follow_hints()

    def follow_hints(self) -> None:
        """Link again each video whose hints on disk are not those that it is shown with."""
        with self._lock:
            hints = self.hints()
            self._revision += 1
            for name, video in self.videos.items():
                if digest(own := only(hints, video)) != digest(self._views[name].hints):
                    self._views[name] = self._relinked(video, own)

    def adopt(self, run: Result, hints: Result | None = None) -> None:
        """Show a new run, which was begun with these hints. Those saved since are laid over it."""
        with self._lock:
            self.run, now = run, self.hints()
            self._learnt = (hints or Result()) if self.is_behind() else now
            self._revision += 1
            self.videos |= {
                one.name: one for one in run.videos if one.name in self.videos and one.frame_count
            }
            for name, video in self.videos.items():
                self._views[name] = _View(only(run, video), only(self._learnt, video), self._revision)
            self.follow_hints()

    def shown(self, name: str) -> Result:
        """Return one video's boxes as the page has them."""
        return self._views[name].result

    def index(self) -> tuple[int, dict[str, Any]]:
        """Return the present revision, and the page's index of the run."""
        revision, summaries = self.changes(-1)
        return revision, run_data(self.run, summaries, self.page.truth is not None)

    def changes(self, since: int) -> tuple[int, list[dict[str, Any]]]:
        """Return the present revision, and the summaries of the videos that changed after an earlier one."""
        with self._lock:
            revision, views = self._revision, dict(self._views)
        return revision, [
            self._data(view).summary(self.page.media[name], view.provisional)
            for name, view in views.items()
            if view.revision > since
        ]

    def details(self, name: str) -> str:
        """Return the script with a video's boxes."""
        return self._data(self._views[name]).script()

    def _names(self) -> list[str]:
        return [video.name for video in self.run.videos]

    def _data(self, view: _View) -> VideoData:
        return VideoData(view.result.videos[0], view.result, view.hints, self.page.truth or Result())

    def _relinked(self, video: Video, hints: Result) -> _View:
        run = only(self.run, replace(video, status="ok") if video.status == "rejected" else video)
        result = apply_hints(relinked(run, video.name, hints) or run, hints)
        media = self.page.media[video.name]
        if not isinstance(media, Media):
            return _View(result, hints, self._revision)
        hinted, learnt = hints.boxes_by_frame(video.name), self._learnt.boxes_by_frame(video.name)
        new = {
            at for at, boxes in hinted.items() if at not in learnt or boxes.tolist() != learnt[at].tolist()
        }
        preview = Source(video.name, "", self.page.folder / media.preview)
        result, provisional = with_carried(result, preview, new, hinted)
        return _View(result, hints, self._revision, tuple(provisional))
