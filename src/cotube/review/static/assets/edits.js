// The run's stored hints, and what the steps that it has not yet taken in add up to for each video.
"use strict";

const edits = (() => {
  const store = run.live ? server : drafts;
  const blank = () => ({ frames: new Map(), renumberings: [], rejected: undefined });
  const UNEDITED = blank();
  const spread = new WeakMap();
  let net = new Map();

  function apply(step) {
    if (!net.has(step.video)) net.set(step.video, blank());
    const edit = net.get(step.video);
    if ("rejected" in step) edit.rejected = step.rejected;
    // Another run has other track numbers.
    if (step.renumber && step.edition === run.edition) edit.renumberings.push(step.renumber);
    for (const [frame, hint] of hints.spread(step.stretches)) {
      // A hints file cannot take a stored hint back. Only the server can.
      if (hint || run.live) edit.frames.set(frame, hint);
      else edit.frames.delete(frame);
    }
  }

  function replay() {
    net = new Map();
    store.steps().forEach(apply);
  }

  function stored(video) {
    if (!spread.has(video.hints)) spread.set(video.hints, hints.spread(video.hints));
    return spread.get(video.hints);
  }

  const pending = (video) => net.get(video.name) ?? UNEDITED;
  const isPending = (video) => Boolean(pending(video).rejected) || pending(video).frames.size > 0;

  /** The hint that holds on a frame, if any. */
  function at(video, frame) {
    const { frames } = pending(video);
    return frames.has(frame) ? frames.get(frame) : stored(video).get(frame);
  }

  function hintedFrames(video) {
    const frames = new Set([...stored(video).keys(), ...pending(video).frames.keys()]);
    return [...frames].filter((frame) => at(video, frame));
  }

  /** A hinted frame lifts a stored rejection. */
  function isRejected(video) {
    const { rejected, frames } = pending(video);
    const isStored = video.status === "rejected" && ![...frames.values()].some(Boolean);
    return run.live ? (rejected ?? isStored) : rejected || isStored;
  }

  /** Whether nothing is left to decide: each frame has a complete hint. */
  function isConfirmed(video) {
    if (stored(video).size + pending(video).frames.size < video.frames) return false;
    return hintedFrames(video).filter((frame) => !at(video, frame).partial).length === video.frames;
  }

  /** The number that one of the run's tracks now has on a frame, or null if it is deleted. */
  function renumbered(video, frame, track) {
    for (const { start, stop, numbers } of pending(video).renumberings) {
      if (within([start, stop], frame) && track in numbers) track = numbers[track];
    }
    return track;
  }

  function travel(step) {
    replay();
    if (step) announce(videoNamed.get(step.video));
    return step;
  }

  return {
    start: store.start,
    replay,
    stored,
    pending,
    at,
    hintedFrames,
    renumbered,
    isPending,
    isRejected,
    isConfirmed,
    isReviewed: (video) => isRejected(video) || hintedFrames(video).length > 0,
    canUndo: store.canUndo,
    canRedo: store.canRedo,
    undo: () => travel(store.undo()),
    redo: () => travel(store.redo()),
    add(video, change) {
      const step = { video: video.name, stretches: [], edition: run.edition, ...change };
      store.add(step);
      apply(step);
      announce(video);
    },
  };
})();
