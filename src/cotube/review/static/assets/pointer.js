// Turns clicks and drags on the picture into drawing, selecting, moving, resizing and panning.
"use strict";

const pointer = (() => {
  // All in screen pixels.
  const SLIP = 3; // A press that moves less is a click.
  const THINNEST = 2;
  const GRIP = 6; // How near to a side of a box the pointer takes hold of it.
  const { now } = player;
  const [room, stage] = [byId("room"), byId("stage")];
  const tenth = (value) => Math.round(10 * value) / 10;
  const limits = () => [now.video.width, now.video.height];
  /** The video's pixels in one of the screen's, across and down. */
  const pixel = () => [now.video.width / stage.offsetWidth, now.video.height / stage.offsetHeight];
  /** Ends the drag that is under way. */
  let release = null;

  /** A pointer's place in the video's own pixels. It may be outside the picture. */
  function point(event) {
    const { left, top, width, height } = stage.getBoundingClientRect();
    return [
      ((event.clientX - left) / width) * now.video.width,
      ((event.clientY - top) / height) * now.video.height,
    ];
  }

  /** Put corners in order and inside the picture. */
  function boxOf(corners) {
    const [x1, y1, x2, y2] = corners.map((edge, side) => tenth(clamp(edge, 0, limits()[side % 2])));
    return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
  }

  /** Which of a box's sides a point holds: one, two at a corner, none inside, and null outside. */
  function grip(box, at) {
    const held = [];
    for (const axis of [0, 1]) {
      const reach = GRIP * pixel()[axis];
      const [before, after] = [at[axis] - box[axis], box[axis + 2] - at[axis]];
      if (Math.min(before, after) < -reach) return null;
      if (Math.min(before, after) < Math.min(reach, (before + after) / 4))
        held.push(before < after ? axis : axis + 2);
    }
    return held;
  }

  /** The box at a point and its sides that are held. The selected box's sides come first, then small boxes. */
  function hit(at) {
    const selected = selection.entry()?.box;
    const area = ([x1, y1, x2, y2]) => (x2 - x1) * (y2 - y1);
    const hits = player
      .boxesAt(now.frame)
      .map(({ box }) => ({ box, sides: grip(box, at), isSelected: String(box) === String(selected) }))
      .filter(({ sides }) => sides)
      .sort((a, b) => area(a.box) - area(b.box));
    const onSide = hits.filter(({ sides }) => sides.length);
    const isSelected = (one) => one.isSelected;
    return {
      clicked: onSide[0] ?? hits[0],
      held: onSide.find(isSelected) ?? hits.find(isSelected) ?? onSide[0],
    };
  }

  /** The box that a drag from one point to another gives. */
  function dragged(held, from, to) {
    if (!held) return boxOf([...from, ...to]);
    const { box, sides } = held;
    const shift = [0, 1].map((axis) => to[axis] - from[axis]);
    if (sides.length)
      return boxOf(box.map((edge, side) => edge + (sides.includes(side) ? shift[side % 2] : 0)));
    const inside = shift.map((by, axis) => clamp(by, -box[axis], limits()[axis] - box[axis + 2]));
    return boxOf(box.map((edge, side) => edge + inside[side % 2]));
  }

  /** Call `move` until the button is released, and then `end`, unless the drag is cancelled. */
  function follow(down, move, end) {
    room.setPointerCapture(down.pointerId);
    release = () => {
      Object.assign(room, { onpointermove: hover, onpointerup: null });
      stage.querySelector(".drawing")?.remove();
      release = null;
    };
    room.onpointermove = move;
    room.onpointerup = (event) => {
      release();
      end?.(event);
    };
  }

  function cancel() {
    const wasDragging = release !== null;
    release?.();
    return wasDragging;
  }

  function pan(down) {
    let last = down;
    follow(down, (event) => {
      zoom.pan(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    });
  }

  async function segment(at, beside) {
    const { video, frame } = now;
    room.style.cursor = "progress";
    const { box, message } = await server
      .ask("segment", { video: video.name, frame, point: at })
      .catch((error) => error);
    room.style.cursor = "";
    if (!box) toast(message ?? "No object stands out there. Drag to draw its box.");
    else if (now.video === video && now.details) correcting.draw(frame, boxOf(box), beside);
  }

  function click(down, at, clicked) {
    const isInside = at.every((value, axis) => value >= 0 && value < limits()[axis]);
    if (clicked) selection.select(clicked.box);
    else if (!selection.clear() && run.live && isInside) segment(at, down.shiftKey);
  }

  function press(down) {
    if (now.frame === null) return;
    if (down.button !== 0 || down.altKey) return pan(down);
    player.pause();
    const [{ video, frame }, from] = [now, point(down)];
    const { held, clicked } = down.shiftKey ? {} : hit(from);
    const isSlip = (event) => Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < SLIP;
    const move = (event) => {
      stage.querySelector(".drawing")?.remove();
      if (now.video !== video) cancel();
      else if (!isSlip(event))
        stage.append(boxNode(video, dragged(held, from, point(event)), "edit drawing"));
    };
    follow(down, move, (event) => {
      if (now.video !== video || now.frame !== frame) return;
      if (isSlip(event)) return click(down, from, clicked);
      const box = dragged(held, from, point(event));
      if (pixel().some((size, axis) => box[axis + 2] - box[axis] < THINNEST * size)) {
        return toast("That box is too thin. For a small object, zoom in with the wheel or I.");
      }
      if (!held?.isSelected) selection.clear();
      if (held) selection.reshape(held.box, box);
      else correcting.draw(frame, box, down.shiftKey);
    });
  }

  function hover(event) {
    const CURSORS = { "": "move", 0: "ew-resize", 2: "ew-resize", 1: "ns-resize", 3: "ns-resize" };
    const sides = now.frame === null || event.shiftKey ? null : hit(point(event)).held?.sides;
    room.style.cursor = sides
      ? (CURSORS[sides] ?? (sides[1] - sides[0] === 1 ? "nwse-resize" : "nesw-resize"))
      : "";
  }

  function wheel(event) {
    if (now.frame === null) return;
    event.preventDefault();
    const pixels = event.deltaMode ? 30 * event.deltaY : event.deltaY;
    zoom.by(Math.exp(-clamp(pixels, -200, 200) / 400), point(event));
  }

  function start() {
    Object.assign(room, { onpointerdown: press, onpointermove: hover, onpointercancel: cancel });
    room.oncontextmenu = (event) => event.preventDefault();
    room.addEventListener("wheel", wheel, { passive: false });
  }

  return { start, cancel, isDragging: () => release !== null };
})();
