"""The ways from extracted videos to tracks. A run takes one of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cotube.formats.model import SavedModels
from cotube.jobs.detect import detect
from cotube.jobs.discover import discover
from cotube.jobs.explain import detector_steps
from cotube.jobs.findings import Findings
from cotube.jobs.learn import learn
from cotube.jobs.link import link, link_jobs
from cotube.jobs.match import match
from cotube.jobs.outlines import Outline
from cotube.jobs.paper import localize_as_the_paper
from cotube.jobs.records import fetch, store
from cotube.jobs.work import Work
from cotube.method.cues.features import Features
from cotube.method.cues.learned import LearnedFeatures
from cotube.method.detector.detection import Model
from cotube.method.discovery.evidence import UserCue
from cotube.method.networks import Networks
from cotube.method.tracking.selection import Wanted
from cotube.networks.segmenter import Segmenter
from cotube.types import Result

Localizer = Callable[[Sequence[Outline], Result, Work], Findings]
"""Takes the videos and the hints."""


def choose_localizer(
    features: Features,
    weights: Path | None,
    saved: SavedModels | None,
    cues: Mapping[str, UserCue],
    all_instances: bool,
    count: int | None = None,
) -> Localizer:
    """Return the paper's localizer for its own features, and else the object model's."""
    if isinstance(features, LearnedFeatures):
        method = ByModel(
            Networks(features, Segmenter(weights, device=features.backbone.device)),
            cues,
            Wanted(all_instances=all_instances, count=count),
        )
        return partial(method.apply, saved) if saved else method.learn
    return lambda videos, hints, work: localize_as_the_paper(videos, match(videos, work), hints, cues, work)


@dataclass(frozen=True, eq=False)
class ByModel:
    networks: Networks
    cues: Mapping[str, UserCue]
    wanted: Wanted

    def learn(self, videos: Sequence[Outline], hints: Result, work: Work) -> Findings:
        """Discover each label's object, learn it from that and the hints, and track it."""
        originals = [video for video in videos if not video.is_copy]
        matches = match(originals, work)
        proposals = discover(originals, matches, self.cues, self.networks, work)
        keys = learn(videos, proposals, hints, self.networks, work)
        searched = {
            video: {label: keys[label] for label in keys.keys() & {video.source.label}} for video in videos
        }
        found = self._track(videos, searched, matches, hints, work)
        return replace(found, models={label: fetch(work.cache, key, Model) for label, key in keys.items()})

    def apply(self, saved: SavedModels, videos: Sequence[Outline], hints: Result, work: Work) -> Findings:
        """Search a video for its own label's object if that was learnt, and else for all that were."""
        keys = {label: work.key("model", saved.digest, label) for label in saved.models}
        for label, key in keys.items():
            store(work.cache, key, saved.models[label])

        def models_for(own: str) -> dict[str, str]:
            """What was learnt without a label takes the video's."""
            return {own: keys[own]} if own and own in keys else {label or own: keys[label] for label in keys}

        searched = {video: models_for(video.source.label) for video in videos}
        return replace(self._track(videos, searched, {}, hints, work), models=saved.models)

    def _track(
        self,
        videos: Sequence[Outline],
        models: Mapping[Outline, Mapping[str, str]],
        matches: Mapping[str, str],
        hints: Result,
        work: Work,
    ) -> Findings:
        detections = detect(videos, models, self.networks, work)
        tracks = link(link_jobs(videos, detections, hints, self.wanted, work), work)
        return Findings(tracks, matches, partial(detector_steps, work, matches, detections, self.cues))
