// Leads the reviewer to the frames that are most worth a look. A video lists them as [frame, weight], worst first.
"use strict";

const spots = (() => {
  /** The frames that the reviewer was led to, by video. */
  const visited = new Map(run.videos.map((video) => [video, []]));

  /** Those of a video's spots that are neither corrected nor near one that was shown. */
  function open(video, list) {
    const isNew = ([frame]) => visited.get(video).every((seen) => Math.abs(seen - frame) > video.spotGap);
    const isCorrected = (frame) => edits.at(video, frame)?.partial === false;
    return list.filter((spot) => isNew(spot) && !isCorrected(spot[0]));
  }

  /** Go to the heaviest open spot of some videos. After the last, begin again. */
  function lead(videos, listOf, mayRestart = true) {
    const heads = videos.flatMap((video) =>
      open(video, listOf(video))
        .slice(0, 1)
        .map((spot) => [video, ...spot]),
    );
    if (heads.length) {
      const [video, frame] = heads.reduce((best, head) => (head[2] > best[2] ? head : best));
      visited.get(video).push(frame);
      return showPlace(video, frame);
    }
    if (!mayRestart) return toast("No frame is left to check");
    toast("That was the last one. Beginning again.");
    for (const video of videos) visited.set(video, []);
    lead(videos, listOf, false);
  }

  const canBeTaught = (video) => video.media && !edits.isRejected(video);
  return {
    next: () => lead(overview.listed().filter(canBeTaught), (video) => video.doubts),
    nextInVideo: () =>
      lead([player.now.video], (video) => (video.misses.length ? video.misses : video.doubts)),
  };
})();
