// Which part of the picture the player shows.
"use strict";

const zoom = (() => {
  const MOST = 32;
  const stage = byId("stage");
  const room = byId("room");
  /** `x` and `y` are the point in the middle of the room, in fractions of the picture. */
  const view = { zoom: 1, x: 0.5, y: 0.5 };

  function show() {
    const MARGIN = 24; // Screen pixels beside the picture, from which a drag can begin.
    const limited = (middle, size, visible) => {
      const half = Math.min((visible / 2 - MARGIN) / size, 0.5);
      return clamp(middle, half, 1 - half);
    };
    stage.style.setProperty("--zoom", view.zoom);
    const isFitted = view.zoom === 1;
    view.x = isFitted ? 0.5 : limited(view.x, stage.offsetWidth, room.clientWidth);
    view.y = isFitted ? 0.5 : limited(view.y, stage.offsetHeight, room.clientHeight);
    stage.style.setProperty("--x", view.x);
    stage.style.setProperty("--y", view.y);
    byId("zoom").textContent = isFitted ? "" : `Zoom ${Number(view.zoom.toFixed(1))}×`;
  }

  /** Zoom so that a point, in the video's pixels, stays where it is. By default, go to the selected box. */
  function by(factor, point) {
    const { width, height } = player.now.video;
    const before = view.zoom;
    const box = selection.entry()?.box;
    view.zoom = clamp(before * factor, 1, MOST);
    if (point) {
      view.x = point[0] / width + ((view.x - point[0] / width) * before) / view.zoom;
      view.y = point[1] / height + ((view.y - point[1] / height) * before) / view.zoom;
    } else if (box) {
      Object.assign(view, { x: (box[0] + box[2]) / 2 / width, y: (box[1] + box[3]) / 2 / height });
    }
    show();
  }

  /** Move the picture by screen pixels. */
  function pan(across, down) {
    view.x -= across / stage.offsetWidth;
    view.y -= down / stage.offsetHeight;
    show();
  }

  function fit() {
    view.zoom = 1;
    show();
  }

  return { by, pan, fit };
})();
