// The boxes of a frame, with hints and edits laid over the run's, for thumbnails and the player alike.
"use strict";

function overlap(a, b) {
  const area = ([x1, y1, x2, y2]) => Math.max(x2 - x1, 0) * Math.max(y2 - y1, 0);
  const shared = area([
    Math.max(a[0], b[0]),
    Math.max(a[1], b[1]),
    Math.min(a[2], b[2]),
    Math.min(a[3], b[3]),
  ]);
  return shared && shared / (area(a) + area(b) - shared);
}

/** The entry whose box overlaps `box` most, if it does so enough to be on the same object. */
function nearest(entries, box) {
  const near = entries.filter((entry) => overlap(entry.box, box) > run.sameInstance);
  return near.sort((a, b) => overlap(b.box, box) - overlap(a.box, box))[0];
}

/** A frame's {box, kind, caption, track, name} entries, given the run's rows for it. */
function shownBoxes(video, frame, rows = []) {
  const hint = edits.at(video, frame);
  let found = rows
    .map(([x1, y1, x2, y2, score, track]) => ({
      box: [x1, y1, x2, y2],
      score,
      track: edits.renumbered(video, frame, track),
      kind: grade(score),
      caption: score.toFixed(2),
      ...(video.provisional.includes(track) && { kind: "edit carried", caption: "for now" }),
    }))
    .filter(({ track }) => track !== null);
  if (!hint) return found;
  const isPending = edits.pending(video).frames.has(frame);
  const given = hint.boxes.map((box, index) => {
    const [name, own] = [hint.names[index], nearest(found, box)];
    found = found.filter((entry) => entry !== own);
    const track = /^\d+$/.test(name) ? Number(name) : own?.track;
    return {
      box,
      name,
      track,
      score: 1,
      kind: isPending ? "edit" : "stored",
      caption: isPending ? "yours" : "hint",
    };
  });
  return hint.partial ? [...given, ...found] : given;
}

/** Neighbouring numbers get hues that are far apart. */
const trackColour = (track) => `hsl(${(165 + 137.508 * track) % 360} 90% 66%)`;

function boxNode(video, [x1, y1, x2, y2], kind, ...children) {
  const node = element("div", `box ${kind}`, ...children);
  node.style.left = `${(100 * x1) / video.width}%`;
  node.style.top = `${(100 * y1) / video.height}%`;
  node.style.width = `${(100 * (x2 - x1)) / video.width}%`;
  node.style.height = `${(100 * (y2 - y1)) / video.height}%`;
  node.classList.toggle("high", y1 < 0.04 * video.height);
  return node;
}

function entryNode(video, { box, kind, caption, track }) {
  const hasTrack = video.frames > 1 && track !== undefined;
  const tag = element("span", "", hasTrack && element("strong", "", track), element("em", "", caption));
  const node = boxNode(video, box, kind, tag);
  if (hasTrack) node.style.setProperty("--track", trackColour(track));
  return node;
}

/** The nodes for one frame: its true boxes, those of the run that an edit replaces, and those that hold. */
function boxNodes(video, frame, rows = [], truth = []) {
  const shown = shownBoxes(video, frame, rows);
  const isShown = (row) => shown.some(({ box }) => box.every((edge, side) => edge === row[side]));
  const replaced = edits.pending(video).frames.has(frame) ? rows.filter((row) => !isShown(row)) : [];
  return [
    ...truth.map((box) => boxNode(video, box, "truth")),
    ...replaced.map((row) => boxNode(video, row, "replaced")),
    ...shown.map((entry) => entryNode(video, entry)),
  ];
}
