// The static page's edits as a hints file, and what to run next.
"use strict";

const saving = (() => {
  /** Quote a name, so that a spreadsheet takes it for text and cotube reads it back the same. */
  const cell = (name) => name && `"${name.replace(/^(?='*[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;

  function* rows(video) {
    const { frames, rejected } = edits.pending(video);
    for (const [frame, { boxes, names, partial }] of [...frames].sort(([a], [b]) => a - b)) {
      if (!boxes.length) yield `${video.cell},${frame},,,,,,`;
      for (const [i, box] of boxes.entries())
        yield [video.cell, frame, ...box, partial ? 1 : "", cell(names[i])].join(",");
    }
    if (rejected) yield `${video.cell},,,,,,,`;
  }

  /** With the time in its name, the browser has no cause to rename the file, and the command stays right. */
  function fileName() {
    const date = new Date();
    const local = new Date(date - 60000 * date.getTimezoneOffset());
    return `hints-${local.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.csv`;
  }

  function save() {
    const videos = run.videos.filter(edits.isPending);
    if (!videos.length) return toast("No edits to save yet");
    player.pause();
    const lines = [
      "video,frame,x1,y1,x2,y2,partial,track",
      ...videos.flatMap((video) => [...rows(video)]),
      "",
    ];
    const link = element("a");
    link.href = URL.createObjectURL(new Blob([lines.join("\n")], { type: "text/csv" }));
    link.download = fileName();
    link.click();
    drafts.markDownloaded(link.download);
    byId("saved-name").textContent = link.download;
    byId("command").textContent = `${run.commands.update} --hints ~/Downloads/${link.download}`;
    byId("copy").textContent = "Copy command";
    byId("saved").showModal();
  }

  async function copy() {
    getSelection().selectAllChildren(byId("command"));
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copy").textContent = "Copied";
  }

  function start() {
    byId("save").onclick = save;
    byId("copy").onclick = copy;
    byId("review-command").textContent = run.commands.review;
  }

  return { start, save };
})();
