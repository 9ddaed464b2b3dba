// The chart under the picture: score, absence and cuts, and a lane each for warnings, hints and truth.
"use strict";

const timeline = (() => {
  const LANE = 9;
  const canvas = byId("timeline");
  const chart = document.createElement("canvas");
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`);

  function* framesOf(stretches) {
    for (const [start, stop] of stretches) for (let frame = start; frame < stop; frame++) yield frame;
  }

  /** Each lane is a list of [colour, frames], painted in order. */
  function lanes(video, details) {
    const misses = [...details.verdicts].filter(([, { miss }]) => miss).map(([frame]) => frame);
    const truth = [
      ["truth", details.verdicts.keys()],
      ["miss", misses],
    ];
    const marks = [...framesOf(video.secondInstance), ...video.doubtfulJoins.map(([frame]) => frame)];
    return [
      marks.length > 0 && [["second", marks]],
      [
        ["stored", edits.stored(video).keys()],
        ["edit", edits.pending(video).frames.keys()],
      ],
      details.verdicts.size > 0 && truth,
    ].filter(Boolean);
  }

  /** A column of pixels shows the lowest score among its frames, so that no dip is lost in a long video. */
  function paintScores(context, video, details, width, height) {
    for (let x = 0; x < width; x++) {
      const start = Math.floor((x * video.frames) / width);
      const stop = Math.max(Math.floor(((x + 1) * video.frames) / width), start + 1);
      let score = Infinity;
      for (let frame = start; frame < stop; frame++) {
        if (details.found.has(frame)) score = Math.min(score, lowestScore(details.found.get(frame)));
      }
      const absent = score === Infinity;
      if (absent && !isAnalysed(video, start)) continue;
      const top = absent ? 0 : (height - 3) * (1 - score);
      context.fillStyle = colour(absent ? "absent" : grade(score));
      context.globalAlpha = absent ? 0.55 : 0.28;
      context.fillRect(x, top, 1, height - top);
      context.globalAlpha = 1;
      if (!absent) context.fillRect(x, top, 1, 2 * devicePixelRatio);
    }
  }

  /** Paint what does not move with the playhead. */
  function paint(video, details) {
    const width =
      (chart.width =
      canvas.width =
        Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio)));
    const height =
      (chart.height =
      canvas.height =
        Math.max(1, Math.round(canvas.clientHeight * devicePixelRatio)));
    const context = chart.getContext("2d");
    const [lane, thin, perFrame] = [LANE * devicePixelRatio, 2 * devicePixelRatio, width / video.frames];
    const rows = lanes(video, details);
    const plot = height - lane * rows.length;
    paintScores(context, video, details, width, plot);
    context.fillStyle = colour("cut");
    for (const [start] of video.shots.slice(1)) context.fillRect(start * perFrame - thin / 2, 0, thin, plot);
    rows.forEach((layers, row) => {
      for (const [name, frames] of layers) {
        context.fillStyle = colour(name);
        for (const frame of frames) {
          const left = Math.floor(frame * perFrame);
          context.fillRect(
            left,
            plot + row * lane + thin,
            Math.max(Math.ceil(perFrame) + 1, thin),
            lane - thin,
          );
        }
      }
    });
  }

  /** Show the playhead, and the stretch from `mark` to it. */
  function point(video, frame, mark) {
    const context = canvas.getContext("2d");
    const perFrame = canvas.width / video.frames;
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.drawImage(chart, 0, 0);
    if (mark !== null) {
      context.fillStyle = `${colour("edit")}55`;
      context.fillRect(
        Math.min(mark, frame) * perFrame,
        0,
        (Math.abs(frame - mark) + 1) * perFrame,
        canvas.height,
      );
    }
    const x = (frame + 0.5) * perFrame;
    const unit = devicePixelRatio;
    context.fillStyle = colour("text");
    context.fillRect(x - unit, 0, 2 * unit, canvas.height);
    context.fillRect(x - 5 * unit, 0, 10 * unit, 5 * unit);
  }

  function frameAt(video, event) {
    const { left, width } = canvas.getBoundingClientRect();
    return clamp(Math.floor(((event.clientX - left) / width) * video.frames), 0, video.frames - 1);
  }

  return { paint, point, frameAt };
})();
