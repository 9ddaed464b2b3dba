// Starts the page, and shows the view that the address names.
"use strict";

/** Go to an address at once. The browser's own event comes later, and might come after the next key. */
function visit(hash) {
  location.hash = hash;
  route();
}

/** Move to another video without adding to the history, so that Back leads to the overview. */
function navigate(video, frame = 0) {
  if (!video || video === player.now.video) return;
  location.replace(cards.link(video, frame));
  route();
}

/** Show a frame of any video, from either view. */
function showPlace(video, frame) {
  if (!player.now.video) visit(cards.link(video, frame));
  else if (video === player.now.video) player.go(frame);
  else navigate(video, frame);
}

function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  const video = run.videos.find(({ id }) => id === address.get("video"));
  const previous = player.now.video;
  byId("overview").hidden = Boolean(video);
  byId("player").hidden = !video;
  document.title = `${video?.name ?? run.title} – cotube review`;
  if (video) {
    if (video !== previous) player.open(video, Number.parseInt(address.get("frame")) || 0);
  } else if (previous) {
    player.close();
    overview.reveal(previous);
  }
}

function showEditCount() {
  const count = run.videos.filter(run.live ? edits.isReviewed : edits.isPending).length;
  byId("edit-count").textContent = count ? `${counted(count, inputNoun)} edited` : "";
  byId("save").disabled = !count;
  byId("undo").disabled = !edits.canUndo();
  byId("redo").disabled = !edits.canRedo();
}

function showSummary() {
  const frames = run.videos.reduce((sum, video) => sum + video.frames, 0);
  const labels = new Set(run.videos.map((video) => video.label).filter(Boolean)).size;
  const parts = [
    run.title,
    counted(run.videos.length, inputNoun),
    labels && counted(labels, "label"),
    !run.stills && counted(frames, "frame"),
  ];
  byId("summary").textContent = parts.filter(Boolean).join(" · ");
}

document.body.classList.toggle("has-truth", run.hasTruth);
document.body.classList.toggle("live", Boolean(run.live));
for (const part of [edits, overview, player, selection, pointer, keys, run.live ? activity : saving])
  part.start();
byId("undo").onclick = correcting.undo;
byId("redo").onclick = correcting.redo;
byId("next").onclick = spots.next;
document.addEventListener("edited", showEditCount);
addEventListener("hashchange", route);
showSummary();
showEditCount();
route();
