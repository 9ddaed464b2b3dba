// What the live page's server is doing, and asking it for an export.
"use strict";

const activity = (() => {
  const [text, bar] = byId("activity").children;

  function showExport({ pending, report }) {
    byId("start-export").disabled = pending;
    byId("export-report").textContent = pending ? "Exporting. You can close this and go on." : report;
    byId("export-report").hidden = !pending && !report;
  }

  function show({ message, failed, step, done, total, exported }) {
    text.textContent = text.title = [message, step && `${step}…`].filter(Boolean).join(" ");
    byId("activity").classList.toggle("poor", Boolean(failed));
    bar.hidden = !step;
    if (total) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
    if (exported) showExport(exported);
  }

  function openExport() {
    player.pause();
    byId("exporting").showModal();
  }

  function start() {
    const showFolder = () => (byId("export-folder").textContent = run.live.exports[byId("format").value]);
    byId("format").append(...Object.keys(run.live.exports).map((name) => new Option(name)));
    byId("format").onchange = showFolder;
    byId("export").onclick = openExport;
    byId("start-export").onclick = () => {
      showExport({ pending: true });
      server.askInTurn("export", { format: byId("format").value }).catch((error) => toast(error.message));
    };
    showFolder();
  }

  return { start, show, openExport };
})();
