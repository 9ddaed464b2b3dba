// Where the static page keeps its steps: in localStorage, until a run has taken them in.
"use strict";

const drafts = (() => {
  const KEY = `cotube-review:${run.id}`;
  let steps = [];
  let undone = [];

  function persist() {
    try {
      localStorage.setItem(KEY, JSON.stringify(steps));
    } catch {
      toast("This browser will not store your edits. Save the hints before you leave the page.");
    }
  }

  /** Pages of cotube 0.1 stored one stretch of bare boxes in a step. */
  function upgraded({ start, stop, boxes, ...step }) {
    const hint = boxes && hints.of(boxes.map((box) => ({ box })));
    return { stretches: start === undefined ? [] : [[start, stop, hint]], ...step };
  }

  function restore() {
    try {
      steps = (JSON.parse(localStorage.getItem(KEY)) ?? []).map(upgraded);
    } catch {
      steps = [];
    }
    undone = [];
  }

  const isStored = (video, frame, hint) => hints.same(hint, edits.stored(video).get(frame));

  /** Whether a later run holds anything that a step said. */
  function wasTakenIn({ video: name, stretches, rejected, edition }) {
    const video = videoNamed.get(name);
    if (!video || edition === run.edition) return false;
    const isHeld = ([start, , hint]) => hint && isStored(video, start, hint);
    return stretches.some(isHeld) || (rejected && video.status === "rejected");
  }

  /** A step without what the run already holds, or nothing if that is all. */
  function unsettled(step) {
    const video = videoNamed.get(step.video);
    if (!video) return [step];
    const { frames, rejected } = edits.pending(video);
    const isOpen = ([frame]) => !(frames.has(frame) && isStored(video, frame, frames.get(frame)));
    const stretches = hints.packed([...hints.spread(step.stretches)].filter(isOpen));
    const isRejection = "rejected" in step && !(rejected && video.status === "rejected");
    return stretches.length || isRejection ? [{ ...step, stretches }] : [];
  }

  /** Forget what a run has since taken in, so that saving again cannot bring back a hint that was deleted. */
  function settle() {
    // A downloaded file holds all the steps before it, and a run takes in the whole of it.
    const taken = steps.findLast((step) => step.download && !step.wasStored && wasTakenIn(step))?.download;
    steps = steps.slice(steps.findLastIndex((step) => taken && step.download === taken) + 1);
    edits.replay();
    steps = steps.flatMap(unsettled);
    edits.replay();
    if (localStorage.getItem(KEY)) persist();
  }

  function move(from, to) {
    const step = from.pop();
    if (step) to.push(step);
    persist();
    return step;
  }

  function start() {
    restore();
    if (steps.length) settle();
    addEventListener("storage", (event) => {
      if (event.key !== KEY) return;
      restore();
      edits.replay();
      announce(null);
    });
  }

  return {
    start,
    steps: () => steps,
    canUndo: () => steps.length > 0,
    canRedo: () => undone.length > 0,
    undo: () => move(steps, undone),
    redo: () => move(undone, steps),
    add(step) {
      const video = videoNamed.get(step.video);
      const wasStored = step.stretches.some(([start, , hint]) => hint && isStored(video, start, hint));
      steps.push({ ...step, wasStored });
      undone = [];
      persist();
    },
    markDownloaded(name) {
      for (const step of steps) step.download ??= name;
      persist();
    },
  };
})();
