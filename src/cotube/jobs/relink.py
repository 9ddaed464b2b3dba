"""Link one video of a finished run again, from its cached detections."""

from dataclasses import replace

from cotube.jobs.link import LinkJob, Searched, latest_key, tracks_of
from cotube.jobs.records import MissingEntryError, fetch
from cotube.jobs.report import with_tracks
from cotube.runtime.cache import Cache
from cotube.types import Result


def relinked(result: Result, video: str, hints: Result) -> Result | None:
    """Return a run with one video's tracks following other hints, or None if the cache cannot tell.

    Nothing is learnt, so the detections stay as they are. `apply_hints` then makes the hinted frames exact.
    """
    if result.out is None:
        return None
    cache = Cache(result.out)
    try:
        stored = fetch(cache, latest_key(video), Searched)
        found = tracks_of(LinkJob(cache, "", stored, hints.hints_by_frame(video)))
    except MissingEntryError:
        return None
    own = next(one for one in result.videos if one.name == video)
    changed, tubes = with_tracks(own, found, stored.times, stored.lost)
    return replace(
        result,
        tubes=(*(tube for tube in result.tubes if tube.video != video), *tubes),
        videos=tuple(changed if one is own else one for one in result.videos),
    )
