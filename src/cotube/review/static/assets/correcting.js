// Corrections of frames and of whole videos.
"use strict";

const correcting = (() => {
  const { now } = player;

  /** Wrap an action on the current frame. Keys pressed ahead of a seek mean the frame that was asked for. */
  const onFrame = (action) => () => {
    player.pause();
    if (now.frame !== null) action(player.wanted());
  };

  /** Edit the open video. Whatever the edit, it ends a stretch that was begun. */
  function edit(change) {
    now.mark = null;
    edits.add(now.video, change);
  }

  /** Make a frame hold exactly these of `shownBoxes`. */
  function put(frame, shown, partial = false) {
    edit({ stretches: [[frame, frame + 1, hints.of(shown, partial && shown.length > 0)]] });
  }

  /** Put a box in the place of the entry that `choose` picks, or beside the others if it picks none. */
  function place(frame, box, choose) {
    const shown = player.boxesAt(frame);
    const old = choose(shown);
    if (old) return put(frame, shown.with(shown.indexOf(old), { ...old, box }));
    put(frame, [...shown, { box }], edits.at(now.video, frame)?.partial);
  }

  /** A new box replaces the one on the same object, and any box in a run that allows one a frame. */
  function draw(frame, box, beside) {
    const replaced = (shown) => nearest(shown, box) ?? (run.mainInstance && shown.length === 1 && shown[0]);
    place(frame, box, beside ? () => null : replaced);
  }

  /** The marked stretch, or else the frame alone. */
  const stretchTo = (frame) => [Math.min(now.mark ?? frame, frame), Math.max(now.mark ?? frame, frame) + 1];

  function markEmpty([start, stop]) {
    toast(stop - start > 1 ? `Frames ${start} to ${stop - 1} marked empty` : "Marked empty");
    edit({ stretches: [[start, stop, hints.EMPTY]] });
  }

  function withdraw(frame) {
    const stretch = stretchTo(frame);
    const frames = run.live ? edits.hintedFrames(now.video) : [...edits.pending(now.video).frames.keys()];
    if (frames.some((one) => within(stretch, one))) return edit({ stretches: [[...stretch, null]] });
    const isStored = edits.stored(now.video).has(frame);
    toast(
      isStored ? "To take a stored hint back, use `cotube review --live`" : "There is no edit to remove here",
    );
  }

  function toggleRejected(video) {
    if (!video) return;
    const rejected = !edits.isRejected(video);
    if (!rejected && !run.live && !edits.pending(video).rejected) {
      return toast(`A stored hint rejects ${video.name}. To bring it back, draw a box on it.`);
    }
    toast(`${rejected ? "Rejected" : "Brought back"} ${video.name}`);
    edits.add(video, { rejected });
  }

  function confirmPhoto(video, hint) {
    toast(`${hint.boxes.length ? "Confirmed" : "Marked empty:"} ${video.name}`);
    edits.add(video, { stretches: [[0, 1, hint]] });
  }

  /** Undo or redo, and go to what changed, so that nothing changes out of sight. */
  function travel(verb, step) {
    if (!step) return toast(`Nothing to ${verb.toLowerCase()}`);
    const [video, frame] = [videoNamed.get(step.video), step.frame ?? step.stretches[0]?.[0]];
    toast(`${verb}: ${frame === undefined ? "rejection of" : `edit at frame ${frame} of`} ${step.video}`);
    if (!video) return;
    if (!now.video) overview.reveal(video);
    else if (frame === undefined) navigate(video);
    else showPlace(video, frame);
  }

  return {
    edit,
    put,
    place,
    draw,
    toggleRejected,
    confirmPhoto,
    undo: () => travel("Undo", edits.undo()),
    redo: () => travel("Redo", edits.redo()),
    accept: onFrame((frame) => {
      if (player.boxesAt(frame).length) put(frame, player.boxesAt(frame));
      else toast("This frame has no box to confirm. Drag to draw one, or press E if it is empty.");
    }),
    togglePartial: onFrame((frame) => {
      if (player.boxesAt(frame).length)
        put(frame, player.boxesAt(frame), !edits.at(now.video, frame)?.partial);
      else toast("Draw a box first");
    }),
    empty: onFrame((frame) => markEmpty(stretchTo(frame))),
    emptyShot: onFrame((frame) => markEmpty(shotOf(now.video, frame))),
    withdraw: onFrame(withdraw),
    toggleMark: onFrame((frame) => {
      now.mark = now.mark === null ? frame : null;
      if (now.mark !== null) toast("Go to the other end of the stretch, then press E to mark it empty");
      player.showFrame();
    }),
  };
})();
