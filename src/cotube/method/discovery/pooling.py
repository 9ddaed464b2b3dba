"""Pool the proposals of salience and change, on a few keyframes of a segment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cotube.arrays import compressed, decompressed, resized
from cotube.method.cues.change import MOVING, Background, aligned_change
from cotube.method.cues.consensus import stretched
from cotube.method.discovery.common import CommonObject
from cotube.method.discovery.proposals import BLOBS, Blob, Proposals, blobs, propose
from cotube.method.discovery.segments import Segment
from cotube.method.tracking.pictures import picture
from cotube.networks.backbone import Layers
from cotube.networks.segmenter import Segmenter
from cotube.runtime.job import advance
from cotube.types import Floats, Image
from cotube.video import Frame
from cotube.video.lenses import without_rim

BACKGROUND_FRAMES = 11
NEIGHBOURS = (-0.3, -0.15, 0.15, 0.3)
"""The seconds from a keyframe to the frames that are aligned to it."""
CHANGE_PIXELS = 960 * 540
MOVES = 0.5
"""The motion cue from which the salient object moves as one against its surroundings."""


@dataclass(frozen=True, eq=False)
class Proposed:
    """One keyframe."""

    jpeg: Image
    salient: Floats
    """(K, 4) the instances of the salient object that the videos share, the strongest first."""
    faint: Floats
    """Pieces that may be small instances."""
    clear: bool
    """Whether that object moves as one, or is in a photo, which cannot show that."""
    steadiness: float
    prominence: float
    """How far it stands out."""
    proposals: Proposals | None = None
    """There are none where a moving camera follows a clear object, which the cues box best."""


def pool(
    segment: Segment,
    common: CommonObject,
    indices: Sequence[int],
    frame_at: Callable[[int], Frame],
    rate: float,
    prominence: float,
    layers: Layers,
    segmenter: Segmenter,
) -> list[Proposed]:
    """Propose objects on the keyframes with these indices."""
    numbers = segment.keyframes[list(indices)].tolist()
    salient = np.sum([cue - np.median(cue) for cue in segment.cues.values()], axis=0)
    motion = stretched(segment.cues["motion"]) if "motion" in segment.cues else 0 * salient
    clear = segment.length == 1 or np.sum(motion * (common.masks > 0.5)) > MOVES * np.sum(common.masks > 0.5)
    fixed = segment.steadiness > MOVING

    def boxed(index: int, image: Image) -> Proposed:
        advance()
        return Proposed(
            compressed(image), *common.instances(index, image), bool(clear), segment.steadiness, prominence
        )

    if clear and not fixed:
        return [
            boxed(index, picture(frame_at(at), segment.region))
            for index, at in zip(indices, numbers, strict=True)
        ]
    steps = {round(seconds * rate) for seconds in NEIGHBOURS} - {0}
    near = {at: [at + step for step in sorted(steps) if 0 <= at + step < segment.length] for at in numbers}
    spread = np.unique(
        np.linspace(0, segment.length - 1, BACKGROUND_FRAMES * fixed).round().astype(int)
    ).tolist()
    small = {}
    found: list[Proposed] = []
    for number in sorted({*spread, *numbers, *(at for own in near.values() for at in own)}):
        frame = frame_at(number)
        small[number] = without_rim(picture(frame, segment.region, CHANGE_PIXELS), segment.disc)
        if number in near:
            found.append(boxed(indices[len(found)], picture(frame, segment.region)))
    background = Background.of([small[number] for number in spread]) if fixed else None
    for row, (index, number) in enumerate(zip(indices, numbers, strict=True)):
        image, peak = decompressed(found[row].jpeg), max(salient[index].max(), 1)
        cues = {
            "common": common.masks[index],
            "salience": salient[index].clip(0) / peak,
            "motion": motion[index],
        }
        cues = {name: resized(cue, np.multiply(cue.shape, 4)) for name, cue in cues.items()}
        cues["change"] = background.change(small[number]) if background else 0 * cues["motion"]
        cues["aligned change"] = aligned_change(small[number], [small[at] for at in near[number]])
        pointed = {"common": [Blob(box) for box in found[row].salient]}
        pointed |= {name: blobs(cues[name], image, *limits) for name, limits in BLOBS.items()}
        proposals = propose(image, cues, pointed, segment.steadiness, layers, segmenter)
        found[row] = replace(found[row], proposals=proposals)
    return found
