"""Sets of footage with true boxes, and the phases of a run on one, for the scripts that score or fit."""

import csv
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import rankdata

import cotube
from cotube import intake, video
from cotube.boxes import inside, iou
from cotube.jobs.discover import discover
from cotube.jobs.extract import extract
from cotube.jobs.match import match
from cotube.jobs.work import Work
from cotube.method.networks import Networks
from cotube.networks.segmenter import Segmenter
from cotube.presets import features_for
from cotube.runtime.cache import Cache
from cotube.runtime.pool import open_pool


@dataclass(frozen=True, eq=False)
class Scene:
    """A folder with clips/ and truth.csv. One whose name is "stills" holds photos."""

    folder: Path
    group: str = ""
    loose: bool = False
    """Whether its true boxes are larger than the objects."""

    @property
    def name(self):
        return self.folder.name

    @cached_property
    def truth(self):
        """The true boxes by video and frame."""
        truth = cotube.load(self.folder / "truth.csv")
        videos = truth.tubes_by_video.keys() | truth.empty.keys()
        return {(name, frame): own for name in videos for frame, own in truth.boxes_by_frame(name).items()}

    def fits(self, found, true):
        """Return the (N, M) IoUs or, for loose truth, the share of each box that lies in each true one."""
        overlaps = iou(found[:, None], true)
        return (overlaps > 0.05) * inside(found[:, None], true) if self.loose else overlaps

    def right(self, found, true, threshold=0.5):
        """Tell which boxes are matched, one to one, to a true box."""
        gains, right = self.fits(found, true) > threshold, np.zeros(len(found), bool)
        rows, columns = linear_sum_assignment(gains, maximize=True)
        right[rows] = gains[rows, columns]
        return right


def field_scenes(field):
    """Return the scenes that a folder's scenes.csv lists, with its columns scene, group and truth."""
    with (field / "scenes.csv").open(newline="") as file:
        return [
            Scene(field / row["scene"], row["group"], row["truth"] == "loose") for row in csv.DictReader(file)
        ]


@contextmanager
def working(out, config=None, workers=None, preset="default"):
    """Yield what the phases need, with the cache of the run in `out`."""
    settings = intake.settings(preset, config)
    with open_pool(workers, None, shared=[]) as pool:
        yield Work(Cache(out), pool, settings, features_for(settings, None, None), lambda *_: None)


def discovered(scene, work):
    """Return a scene's videos, each label's proposals, and the networks."""
    sources = video.discover((scene.folder / "clips").resolve(), stills=scene.name == "stills").sources
    videos, networks = extract(sources, work), Networks(work.features, Segmenter())
    return videos, discover(videos, match(videos, work), {}, networks, work), networks


def auroc(scores, hits):
    """Return the chance that a random hit scores above a random miss."""
    count = hits.sum()
    return (rankdata(scores)[hits].sum() - count * (count + 1) / 2) / max(count * (~hits).sum(), 1)


def table(titles, rows):
    """Print rows of a name and its figures as Markdown."""
    print(f"| {' | '.join(titles)} |\n|---|{'---:|' * (len(titles) - 1)}")
    for name, figures in rows.items():
        print(f"| {name} | {' | '.join('' if np.isnan(x) else f'{x:.1f}' for x in figures)} |")
