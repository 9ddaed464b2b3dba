// What is known of each frame of a video, loaded when it is opened. A page on disk may load scripts but not
// fetch. `found` has [x1, y1, x2, y2, score, track] rows, `truth` boxes, and `verdicts` {text, miss}.
"use strict";

function loadDetails(video) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = video.details;
    script.onload = () => {
      script.remove();
      const { found, truth, verdicts } = script.details;
      resolve({ found: new Map(found), truth: new Map(truth), verdicts: new Map(verdicts) });
    };
    script.onerror = () => {
      script.remove();
      const missing = `${video.details} is missing. Keep the review folder whole, or build it again.`;
      reject(new Error(run.live ? server.GONE : missing));
    };
    document.head.append(script);
  });
}

const lowestScore = (rows) => Math.min(...rows.map((row) => row[4]));
const within = ([start, stop], frame) => start <= frame && frame < stop;
const isAnalysed = (video, frame) => within(video.analysed, frame);
const shotOf = (video, frame) => video.shots.find((shot) => within(shot, frame)) ?? [0, video.frames];
