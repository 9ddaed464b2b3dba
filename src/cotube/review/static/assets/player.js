// One video at a time: opening it, and moving through its frames.
"use strict";

const player = (() => {
  const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];
  const UNTIMED_FPS = 25;
  /**
   * `frame` is the frame on the screen, or null before the first, which will be `asked`. `mark` is where a
   * stretch begins.
   */
  const now = { video: null, details: null, frame: null, asked: 0, mark: null };
  let picture = null;
  let playing = null;
  let speed = 1;
  let opening = 0;

  function notify(message) {
    byId("notice").textContent = message;
    byId("notice").hidden = !message;
  }

  function showFrame() {
    const { video, details, frame, mark } = now;
    if (frame === null) return;
    const nodes = boxNodes(video, frame, details.found.get(frame), details.truth.get(frame));
    byId("stage").dataset.frame = frame;
    byId("boxes").replaceChildren(
      ...(video.region ? [boxNode(video, video.region, "region")] : []),
      ...nodes,
    );
    byId("boxes").classList.toggle("crowded", details.found.get(frame)?.length > 3);
    byId("position").textContent = frameStatus.position(now);
    byId("state").replaceChildren(...frameStatus.badges(now));
    timeline.point(video, frame, mark);
    document.dispatchEvent(new Event("framed"));
  }

  function refresh() {
    const { video, details } = now;
    if (!video) return;
    const back = Object.assign(element("a", "back", "‹ Overview"), { href: "#" });
    const title = element(
      "div",
      "title",
      element("h1", "", video.name),
      element("div", "facts", cards.facts(video)),
    );
    const place = element("span", "facts", overview.place(video));
    byId("heading").replaceChildren(back, title, element("div", "badges", ...cards.badges(video)), place);
    byId("stage").classList.toggle("rejected", edits.isRejected(video));
    if (details) timeline.paint(video, details);
    showFrame();
  }

  /** Keep the frame in the address, so that a reload comes back to it. */
  function remember() {
    clearTimeout(remember.timer);
    remember.timer = setTimeout(() => now.video && location.replace(cards.link(now.video, wanted())), 250);
  }

  async function open(video, frame) {
    const resume = playing !== null;
    close();
    const thisOpening = opening;
    Object.assign(now, { video, asked: frame });
    byId("player").classList.toggle("single", video.frames === 1);
    byId("stage").style.setProperty("--aspect", video.aspect);
    zoom.fit();
    refresh();
    if (!video.media) return notify(video.error);
    const details = await loadDetails(video).catch((error) => notify(error.message));
    if (!details || opening !== thisOpening) return;
    now.details = details;
    const onFrame = (shown) => {
      now.frame = shown;
      notify("");
      showFrame();
    };
    picture = new Picture(byId("picture"), video, onFrame, notify);
    picture.show(clamp(now.asked, 0, video.frames - 1));
    refresh();
    if (resume) play();
  }

  function close() {
    pause();
    clearTimeout(remember.timer);
    opening++;
    picture?.close();
    picture = null;
    Object.assign(now, { video: null, details: null, frame: null, mark: null });
    delete byId("stage").dataset.frame;
    for (const id of ["position", "state", "boxes", "tools"]) byId(id).replaceChildren();
    byId("timeline").width = 1;
    notify("");
  }

  /** The frame that was last asked for, which is ahead of `now.frame` while a seek is under way. */
  const wanted = () => picture?.wanted ?? now.asked;

  function go(frame) {
    pause();
    now.asked = clamp(frame, 0, now.video.frames - 1);
    picture?.show(now.asked);
    remember();
  }

  function play() {
    if (!picture || now.video.frames === 1) return;
    selection.clear();
    let [position, last] = [wanted(), null];
    const tick = (time) => {
      position += ((time - (last ?? time)) / 1000) * (now.video.fps ?? UNTIMED_FPS) * speed;
      position %= now.video.frames;
      last = time;
      picture.show(Math.floor(position));
      playing = requestAnimationFrame(tick);
    };
    clearTimeout(remember.timer);
    playing = requestAnimationFrame(tick);
    byId("play").textContent = "Pause";
  }

  /** Stop on the frame that is on the screen: it is the one that the reviewer reacted to. */
  function pause() {
    if (playing === null) return;
    cancelAnimationFrame(playing);
    playing = null;
    byId("play").textContent = "Play";
    if (now.frame !== null) picture.hold(now.frame);
    remember();
  }

  function changeSpeed(step) {
    speed = SPEEDS[clamp(SPEEDS.indexOf(speed) + step, 0, SPEEDS.length - 1)];
    byId("speed").textContent = `Speed ${speed}×`;
  }

  function stepShot(direction) {
    const starts = now.video.shots.map(([start]) => start);
    const next =
      direction > 0 ? starts.find((start) => start > wanted()) : starts.findLast((start) => start < wanted());
    go(next ?? (direction > 0 ? now.video.frames - 1 : 0));
  }

  function step(frames) {
    pause();
    go(wanted() + frames);
  }

  const togglePlay = () => (playing === null ? play() : pause());

  function start() {
    const chart = byId("timeline");
    chart.onpointerdown = (event) => {
      chart.setPointerCapture(event.pointerId);
      now.mark = event.shiftKey ? timeline.frameAt(now.video, event) : now.mark;
      go(timeline.frameAt(now.video, event));
      showFrame();
    };
    chart.onpointermove = (event) =>
      chart.hasPointerCapture(event.pointerId) && go(timeline.frameAt(now.video, event));
    byId("play").onclick = togglePlay;
    addEventListener("resize", refresh);
    document.addEventListener("edited", refresh);
    changeSpeed(0);
  }

  return {
    now,
    start,
    open,
    close,
    wanted,
    go,
    step,
    stepShot,
    pause,
    togglePlay,
    changeSpeed,
    showFrame,
    /** The boxes of one of the open video's frames, as `shownBoxes` gives them. */
    boxesAt: (frame) => shownBoxes(now.video, frame, now.details.found.get(frame)),
  };
})();
