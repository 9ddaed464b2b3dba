// What the player says of the frame on the screen.
"use strict";

const frameStatus = (() => {
  function position({ video, frame }) {
    const shot = video.shots.findIndex((stretch) => within(stretch, frame));
    const parts = [
      video.frames > 1 && `Frame ${frame} / ${video.frames - 1}`,
      video.frames > 1 && video.fps && clock(frame / video.fps),
      video.shots.length > 1 && shot >= 0 && `Shot ${shot + 1} of ${video.shots.length}`,
    ];
    return parts.filter(Boolean).join(" · ");
  }

  function origin({ video, details, frame }) {
    const hint = edits.at(video, frame);
    const rows = details.found.get(frame);
    if (hint && edits.pending(video).frames.has(frame)) {
      return badge("edit", hint.boxes.length ? "Your edit" : "You marked this empty");
    }
    if (hint) return badge("stored", hint.boxes.length ? "Stored hint" : "Stored hint: empty");
    if (rows) return badge(grade(lowestScore(rows)), `Score ${lowestScore(rows).toFixed(2)}`);
    if (!isAnalysed(video, frame)) return badge("", "Not analysed");
    return badge("", video.status === "rejected" ? "No box" : "Absent");
  }

  function badges(now) {
    const { video, details, frame, mark } = now;
    const verdict = details.verdicts.get(frame);
    const joins = video.doubtfulJoins.filter(([at]) => at === frame);
    return [
      origin(now),
      edits.at(video, frame)?.partial && badge("", "More may be unboxed"),
      video.secondInstance.some((stretch) => within(stretch, frame)) && badge("second", "Second instance"),
      ...joins.map(([, track]) => badge("second", `Track ${track} may swap here`)),
      verdict && badge(verdict.miss ? "miss" : "truth", verdict.text),
      mark !== null && badge("edit", `Stretch ${Math.min(mark, frame)} to ${Math.max(mark, frame)}`),
    ].filter(Boolean);
  }

  return { position, badges };
})();
