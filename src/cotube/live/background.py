"""The slow work behind the live page, one piece at a time: learning from the hints, and exporting."""

import os
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cotube.errors import CotubeError, UsageError
from cotube.exporting import export
from cotube.exporting.datasets import FORMATS
from cotube.formats.changes import changed_frames
from cotube.live.session import Session
from cotube.pipeline import update
from cotube.runtime.wording import counted, listed
from cotube.types import Result

PAUSE = 2.0
"""Seconds without an edit before learning begins, so that a burst of edits is learnt in one go."""
NICENESS = 5
"""Lets the answer to an edit go before the learning. Worker processes inherit it."""


class Background:
    """A thread that brings the run up to date with its hints. Use it as a context manager."""

    def __init__(self, session: Session, options: Mapping[str, Any]) -> None:
        """`options` are those of `cotube.update`."""
        self._session, self._options = session, options
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._work, name="cotube-live")
        self._outcome: dict[str, Any] = {"message": "Edits are saved as you make them."}
        self._progress: dict[str, Any] = {}
        self._format: str | None = None
        self._report = ""

    def __enter__(self) -> "Background":
        self._thread.start()
        self.notice_hints()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._woken.set()
        self._thread.join()

    def activity(self) -> dict[str, Any]:
        """Return what `assets/activity.js` shows."""
        progress = self._progress or (
            {"step": "Waiting for a pause to learn"} if self._woken.is_set() else {}
        )
        return (
            self._outcome | progress | {"exported": {"pending": bool(self._format), "report": self._report}}
        )

    def notice_hints(self) -> None:
        """Learn soon, if the hints are not those of the stored run."""
        if self._session.is_behind():
            self.notice_edit()

    def notice_edit(self) -> None:
        """Look at the hints after the next pause, and after any run that is under way with older ones."""
        self._outcome = {"message": "Saved to hints.csv."}
        self._woken.set()

    def export_folders(self) -> dict[str, Path]:
        """Return where each format goes."""
        return {name: self._session.out / "exports" / name for name in FORMATS}

    def export(self, format: str) -> None:
        """Export, once the hints so far have been learnt."""
        if format not in self.export_folders():
            raise UsageError(f"There is no format {format!r}. Reload the page.")
        self._format = format
        self._woken.set()

    def _work(self) -> None:
        if sys.platform != "win32":
            os.nice(NICENESS)
        with suppress(KeyboardInterrupt):
            while self._woken.wait():
                self._on_progress("Waiting for a pause to learn", 0, 0)
                self._woken.clear()
                if not self._format and self._woken.wait(PAUSE):
                    continue
                format = self._format
                if fault := _fault_of(self._learn):
                    self._outcome = {
                        "message": f"Your edits are saved, but not learnt. {fault}",
                        "failed": True,
                    }
                if format:
                    self._report = _fault_of(self._export) or self._report
                    self._format = None
                self._progress = {}

    def _on_progress(self, step: str, done: int, total: int) -> None:
        if self._stopped.is_set():
            raise KeyboardInterrupt
        self._progress = {"step": step, "done": done, "total": total}

    def _learn(self) -> None:
        session = self._session
        if session.is_behind():
            self._on_progress("Learning", 0, 0)
            before, hints = session.run, session.hints()
            session.adopt(update(session.out, progress=self._on_progress, **self._options), hints)
            self._outcome = {"message": _what_changed(before, session.run)}

    def _export(self) -> None:
        assert self._format
        folder = self.export_folders()[self._format]
        self._report = str(export(self._session.out, folder, self._format, progress=self._on_progress))


def _fault_of(task: Callable[[], None]) -> str | None:
    """Run a task and return what went wrong. Whatever it was, the page must go on saving edits."""
    try:
        task()
    except (CotubeError, OSError) as error:
        return str(error)
    except Exception as error:
        return "Please report this: " + "".join(traceback.format_exception(error, limit=-1)[1:])
    return None


def _what_changed(before: Result, after: Result) -> str:
    known = {video.name for video in before.videos}
    names = [video.name for video in after.videos if video.name in known]
    counts = {name: changed_frames(before.boxes_by_frame(name), after.boxes_by_frame(name)) for name in names}
    changed = sorted(filter(counts.__getitem__, counts), key=lambda name: -counts[name])
    where = [name if after.stills else f"{name} ({counted(counts[name], 'frame')})" for name in changed]
    text = f"Learnt. Boxes changed in {listed(where)}." if changed else "Learnt. No box changed much."
    new = len(after.videos) - len(names)
    return text + (
        f" CLIPS has {counted(new, 'new input')}: start the review again to see all." if new else ""
    )
