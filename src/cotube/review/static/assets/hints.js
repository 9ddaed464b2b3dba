// What corrections are made of.
//
// A hint is {boxes, names, partial}: no boxes mean "empty", a name ties its box to one individual, and a
// partial frame may hold more objects. Hints are kept as [start, stop, hint] stretches, in which null takes a
// hint back. A step is one action: {video, stretches}, with `rejected` if it decides that, and with
// `renumber` = {start, stop, numbers} if it gives tracks other numbers, or null to delete them.
"use strict";

const hints = (() => {
  const TOLERANCE = 0.11; // Pixels. Hints are stored to a tenth.

  /** Make a hint of some of `shownBoxes`. */
  function of(shown, partial = false) {
    const kept = shown.filter(({ box: [x1, y1, x2, y2] }) => x2 > x1 && y2 > y1); // A file allows no other.
    return { boxes: kept.map(({ box }) => box), names: kept.map(({ name }) => name ?? ""), partial };
  }

  /** Enter stretches into a Map from frame to hint. */
  function spread(stretches, frames = new Map()) {
    for (const [start, stop, hint] of stretches) {
      for (let frame = start; frame < stop; frame++) frames.set(frame, hint);
    }
    return frames;
  }

  /** Undo `spread`. */
  function packed(frames) {
    const stretches = [];
    for (const [frame, hint] of [...frames].sort(([a], [b]) => a - b)) {
      const last = stretches.at(-1);
      if (last?.[1] === frame && last[2] === hint) last[1]++;
      else stretches.push([frame, frame + 1, hint]);
    }
    return stretches;
  }

  function same(first, second) {
    const near = (a, b) => a.every((value, i) => Math.abs(value - b[i]) < TOLERANCE);
    const isInSecond = (box, i) =>
      second.boxes.some((b, j) => near(box, b) && first.names[i] === second.names[j]);
    if (!first || !second) return !first && !second;
    return (
      first.partial === second.partial &&
      first.boxes.length === second.boxes.length &&
      first.boxes.every(isInSecond)
    );
  }

  return { of, spread, packed, same, EMPTY: of([]) };
})();
