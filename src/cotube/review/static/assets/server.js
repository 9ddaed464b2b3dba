// Where the live page keeps its steps: each goes to the server at once, which answers with the new boxes.
"use strict";

const server = (() => {
  const GONE = "The server does not answer. Start `cotube review --live` again, and open its new address.";
  const POLL = 500; // Milliseconds.
  const unsent = [];
  /** Pairs of a step and the one that takes it back. */
  const done = [];
  let undone = [];
  let revision = run.live?.revision;
  let queue = Promise.resolve();

  async function ask(path, body) {
    const request = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(path, request).catch(() => Promise.reject(new Error(GONE)));
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  /** Take in the videos that changed, and drop the first `sent` steps, all in one moment. */
  async function adopt(news, sent) {
    const open = player.now.video;
    const summary = news.videos.find(({ name }) => name === open?.name);
    const details = summary && (await loadDetails(summary));
    revision = news.revision;
    for (const changed of news.videos) Object.assign(videoNamed.get(changed.name), changed);
    if (details && player.now.video === open && player.now.details) player.now.details = details;
    unsent.splice(0, sent);
    activity.show(news.activity);
    if (!sent && !news.videos.length) return;
    edits.replay();
    announce(null);
  }

  /** Send the steps that wait, and fetch the news. One at a time, so that answers cannot overtake each other. */
  async function exchange() {
    const steps = [...unsent];
    const news = await ask(`news?since=${revision}`, steps.length > 0 ? { steps } : undefined).catch(
      (error) => {
        activity.show({ message: error.message, failed: true });
        if (!steps.length) return;
        toast(`Your last edit was not saved. ${error.message}`);
        unsent.length = done.length = undone.length = 0;
        edits.replay();
        announce(null);
      },
    );
    if (news) await adopt(news, steps.length).catch((error) => toast(error.message));
  }

  const schedule = (task) => (queue = queue.then(task));

  function send(step) {
    unsent.push(step);
    schedule(() => unsent.length && exchange());
    return step;
  }

  function reverse(step) {
    const video = videoNamed.get(step.video);
    const before = [...hints.spread(step.stretches).keys()].map((frame) => [
      frame,
      edits.at(video, frame) ?? null,
    ]);
    return { video: step.video, stretches: hints.packed(before), rejected: edits.isRejected(video) };
  }

  function start() {
    const poll = () => schedule(exchange).then(() => setTimeout(poll, POLL));
    poll();
    addEventListener("beforeunload", (event) => unsent.length && event.preventDefault());
  }

  return {
    GONE,
    ask,
    /** Ask once the steps before have been saved. */
    askInTurn: (path, body) =>
      new Promise((resolve, reject) => schedule(() => ask(path, body).then(resolve, reject))),
    start,
    steps: () => unsent,
    canUndo: () => done.length > 0,
    canRedo: () => undone.length > 0,
    add(step) {
      done.push([step, reverse(step)]);
      undone = [];
      send(step);
    },
    undo() {
      if (!done.length) return null;
      undone.push(done.pop());
      send(undone.at(-1)[1]);
      return undone.at(-1)[0];
    },
    redo() {
      if (!undone.length) return null;
      done.push(undone.pop());
      return send(done.at(-1)[0]);
    },
  };
})();
