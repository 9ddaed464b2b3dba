// The keyboard. One table for each view drives both the keys and the guide to them.
"use strict";

const keys = (() => {
  const SYMBOLS = {
    ArrowLeft: "←",
    ArrowRight: "→",
    ArrowUp: "↑",
    ArrowDown: "↓",
    Escape: "Esc",
    Backspace: "⌫",
    " ": "Space",
  };
  const ALIASES = { J: "ArrowDown", K: "ArrowUp", Delete: "Backspace", "=": "+" };
  const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  /** A line of the guide. `moving` lines are left out where there is only one frame. */
  const line = (text, actions, moving = false) => ({ text, actions, moving });
  const turn = (step) => navigate(overview.neighbour(player.now.video, step));
  const arrows = (prefix, action) =>
    Object.fromEntries(Object.entries(DIRECTIONS).map(([key, way]) => [prefix + key, () => action(...way)]));

  /** End what was begun last. */
  function leave() {
    if (pointer.cancel() || selection.clear()) return;
    if (player.now.mark === null) visit("");
    else correcting.toggleMark();
  }

  const next = line("Next to check", { N: spots.next });
  const undoing = line("Undo, redo", { Z: correcting.undo, "Shift+Z": correcting.redo });
  const save = run.live ? line("Export", { S: activity.openExport }) : line("Save hints", { S: saving.save });

  const overviewLines = [
    line("Select", {
      ArrowUp: () => overview.move(-overview.columns()),
      ArrowDown: () => overview.move(overview.columns()),
      ...(run.stills && { ArrowLeft: () => overview.move(-1), ArrowRight: () => overview.move(1) }),
    }),
    line("Open", { Enter: () => overview.target() && visit(cards.link(overview.target())) }),
    line("Reject", { X: () => correcting.toggleRejected(overview.target()) }),
    next,
    line("Filter", { "/": () => byId("search").focus() }),
    undoing,
    save,
  ];
  const playerLines = [
    "Move",
    line("Play, pause", { " ": player.togglePlay }, true),
    line("One frame", { ArrowLeft: () => player.step(-1), ArrowRight: () => player.step(1) }, true),
    line(
      "Ten frames",
      { "Shift+ArrowLeft": () => player.step(-10), "Shift+ArrowRight": () => player.step(10) },
      true,
    ),
    line("Shot", { "[": () => player.stepShot(-1), "]": () => player.stepShot(1) }, true),
    line("First, last", { Home: () => player.go(0), End: () => player.go(Infinity) }, true),
    line(run.hasTruth ? "Next miss" : "Next weak spot", { W: spots.nextInVideo }, true),
    next,
    line("Speed", { "-": () => player.changeSpeed(-1), "+": () => player.changeSpeed(1) }, true),
    line(`Other ${inputNoun}s`, {
      ...(run.stills && { ArrowLeft: () => turn(-1), ArrowRight: () => turn(1) }),
      ArrowUp: () => turn(-1),
      ArrowDown: () => turn(1),
    }),
    line("Zoom, fit", { Wheel: null, I: () => zoom.by(2), O: () => zoom.by(0.5), F: zoom.fit }),
    line("Pan", { "Right drag": null, "Alt drag": null }),
    line("Cancel, overview", { Escape: leave }),
    "Correct",
    line("Draw or redraw a box", { Drag: null }),
    line("Draw over another", { "Shift+Drag": null }),
    ...(run.live ? [line("Box an object", { Click: null })] : []),
    line("Select a box", { Click: null, B: selection.cycle }),
    line("Confirm the frame", { A: correcting.accept }),
    line("More may be unboxed", { P: correcting.togglePartial }),
    line("Mark empty", { E: correcting.empty }),
    line("Begin a stretch", { M: correcting.toggleMark }, true),
    line("Mark the shot empty", { "Shift+E": correcting.emptyShot }, true),
    line(run.live ? "Take the hint back" : "Remove my edit", { Backspace: correcting.withdraw }),
    line(`Reject the ${inputNoun}`, { X: () => correcting.toggleRejected(player.now.video) }),
    undoing,
    save,
  ].filter((entry) => !(run.stills && entry.moving));
  /** These come before the player's while a box is selected. */
  const selectionLines = [
    "Selected box",
    line(
      "Nudge",
      arrows("", (x, y) => selection.nudge([x, y, x, y])),
    ),
    line(
      "Shift: resize",
      arrows("Shift+", (x, y) => selection.nudge([0, 0, x, y])),
    ),
    line("Delete", { Backspace: selection.remove }),
  ];

  function guide(lines) {
    return lines.map((entry) => {
      if (typeof entry === "string") return element("h3", "", entry);
      const caps = Object.entries(entry.actions).map(([name, action]) => {
        const key = name.replace("Shift+", "");
        const isSaid = key === name || entry.text.includes("Shift");
        const cap = element("kbd", action && "clickable", isSaid ? "" : "Shift ", SYMBOLS[key] ?? key);
        cap.onclick = action && (() => action());
        return cap;
      });
      return element("div", entry.moving && "moving", element("span", "", entry.text), ...caps);
    });
  }

  function nameOf(event) {
    const isLetter = /^[a-z]$/i.test(event.key);
    const key = isLetter ? event.key.toUpperCase() : event.key;
    // Shift is part of how many layouts type a symbol, so it counts only with letters and named keys.
    return (event.shiftKey && (isLetter || key.length > 1) ? "Shift+" : "") + (ALIASES[key] ?? key);
  }

  function press(event) {
    const { target } = event;
    const name = nameOf(event);
    if (document.querySelector("dialog[open]") || target.matches("select")) return;
    if (target.matches("input")) {
      if (name === "Escape") overview.search("");
      return ["Enter", "Escape"].includes(name) ? target.blur() : undefined;
    }
    if (pointer.isDragging() && name !== "Escape") return event.preventDefault();
    if (target.matches("a, button, summary") && name === "Enter") return;
    if (event.altKey && /^(Arrow|Home|[A-Z]$)/.test(name)) return;
    const isCommand = event.metaKey || (event.ctrlKey && !event.altKey); // Ctrl with Alt is AltGr.
    if (isCommand && !["Z", "Shift+Z", "S"].includes(name)) return;
    const lines = player.now.video
      ? [...(selection.entry() ? selectionLines : []), ...playerLines]
      : overviewLines;
    const action = lines.find((entry) => entry.actions?.[name])?.actions[name];
    if (!action) return;
    event.preventDefault();
    action();
  }

  function start() {
    byId("overview-keys").append(...guide(overviewLines));
    byId("player-keys").append(...guide([...playerLines, ...selectionLines]));
    addEventListener("keydown", press);
    // A clicked control gives up the focus, or Enter would press it again.
    addEventListener("click", (event) => event.detail && event.target.closest("a, button, summary")?.blur());
    for (const dialog of document.querySelectorAll("dialog"))
      dialog.onclose = () => document.activeElement.blur();
  }

  return { start };
})();
