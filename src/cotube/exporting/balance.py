"""Keep one long or busy recording from flooding its class."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from cotube.formats.exchange import Picture

ALWAYS = 25
"""The images that a recording may give, however few the others do."""


def surplus(pictures: Iterable[Picture], recordings: Mapping[str, str], balance: float) -> list[Picture]:
    """Return what each recording has beyond `balance` times the median of the others of its class.

    It keeps the frames that a person chose, and the likeliest picture of each of some equal stretches.
    """
    classes: dict[str, dict[str, list[Picture]]] = defaultdict(lambda: defaultdict(list))
    for picture in pictures:
        if picture.labels:
            classes[min(picture.labels)][recordings[picture.video]].append(picture)
    dropped = []
    for own in classes.values():
        ranked = sorted(own.values(), key=len)
        counts = np.array([len(series) for series in ranked])
        for index, series in enumerate(ranked):
            if len(ranked) == 1 or len(series) <= ALWAYS:
                continue
            limit = max(ALWAYS, balance * float(np.median(np.delete(counts, index))))
            if len(series) > limit:
                for rows in np.array_split(np.arange(len(series)), int(limit)):
                    best = max((series[row] for row in rows), key=lambda it: (it.pinned, it.chance))
                    dropped += [it for row in rows if (it := series[row]) is not best and not it.pinned]
    return dropped
