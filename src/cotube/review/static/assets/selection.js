// The selected box: its handles, its keys, and the tools for its track. It lasts while its frame is shown.
"use strict";

const selection = (() => {
  const { now } = player;
  const ADVICE = `Drag to draw a box${run.live ? ", or click an object" : ""}. Click a box to select it.`;
  /** {video, frame, box} */
  let chosen = null;

  const pick = (shown) => nearest(shown, chosen.box);

  function entry() {
    if (chosen?.video !== now.video || chosen.frame !== now.frame) chosen = null;
    return chosen && pick(player.boxesAt(now.frame));
  }

  function select(box) {
    chosen = box && { video: now.video, frame: now.frame, box };
    player.showFrame();
  }

  /** Deselect, and tell whether anything was selected. */
  function clear() {
    const wasSelected = Boolean(now.video && entry());
    if (wasSelected) select(null);
    return wasSelected;
  }

  function cycle() {
    player.pause();
    if (now.frame === null) return;
    const shown = player.boxesAt(now.frame).sort((a, b) => a.box[0] - b.box[0]);
    select(shown[entry() ? shown.indexOf(pick(shown)) + 1 : 0]?.box);
  }

  /** Give one of the frame's boxes other edges, and keep it selected if it was. */
  function reshape(old, box) {
    if (entry()) chosen.box = box;
    correcting.place(now.frame, box, (shown) => nearest(shown, old));
  }

  /** Move each side by so many pixels. */
  function nudge(shifts) {
    const old = entry()?.box;
    if (!old) return toast("Click a box first");
    const box = old.map((edge, side) => Math.round(10 * (edge + shifts[side])) / 10);
    const limits = [now.video.width, now.video.height];
    const leaves = (edge, side) =>
      (edge < 0 && edge < old[side]) || (edge > limits[side % 2] && edge > old[side]);
    if (!box.some(leaves) && box[2] > box[0] && box[3] > box[1]) reshape(old, box);
  }

  function remove() {
    if (!entry()) return toast("Click a box first");
    const shown = player.boxesAt(now.frame);
    const kept = shown.toSpliced(shown.indexOf(pick(shown)), 1);
    chosen = null;
    correcting.put(now.frame, kept);
  }

  function menu(title, options, action) {
    const node = element(
      "select",
      "",
      new Option(title, ""),
      ...options.map(([n, text]) => new Option(text, n)),
    );
    node.ariaLabel = title;
    node.disabled = !options.length;
    node.onchange = () => {
      node.blur();
      action(Number(node.value));
    };
    return node;
  }

  function tools({ track }) {
    if (now.video.frames === 1 || track === undefined) return [button("Delete box", remove)];
    const title = element("b", "", `Track ${track}`);
    title.style.setProperty("--track", trackColour(track));
    const others = player.boxesAt(now.frame).map((other) => other.track);
    const swaps = others.filter((n) => n !== undefined && n !== track).sort((a, b) => a - b);
    const joins = tracks
      .joinable(track)
      .map(([n, first, last]) => [n, `Track ${n}, frames ${first} to ${last}`]);
    return [
      title,
      button("Delete box", remove),
      menu(
        "Swap with",
        swaps.map((n) => [n, `Track ${n}`]),
        (other) => tracks.swap(track, other),
      ),
      menu("Join to", joins, (other) => tracks.join(track, other)),
      button("Split here", () => tracks.split(track)),
      button("Delete track", () => tracks.remove(track)),
    ];
  }

  function handles() {
    const places = [0, 50, 100].flatMap((left) => [0, 50, 100].map((top) => [left, top]));
    return places
      .filter(([left, top]) => left !== 50 || top !== 50)
      .map(([left, top]) => Object.assign(element("i"), { style: `left: ${left}%; top: ${top}%` }));
  }

  function show() {
    const selected = entry();
    // News from the server must not close a menu that is open.
    if (!selected || !byId("tools").querySelector("select:focus"))
      byId("tools").replaceChildren(...(selected ? tools(selected) : [ADVICE]));
    if (!selected) return;
    byId("boxes").append(
      Object.assign(boxNode(now.video, selected.box, "", ...handles()), { className: "handles" }),
    );
  }

  const start = () => document.addEventListener("framed", show);
  return { start, entry, select, clear, cycle, reshape, nudge, remove };
})();
