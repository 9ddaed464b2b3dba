// Building the page. Text only ever enters it as text nodes, so a file name is never read as markup.
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

function button(text, action) {
  return Object.assign(element("button", "", text), { onclick: action });
}

const badge = (kind, text) => element("span", `badge ${kind}`, text);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const inputNoun = run.stills ? "photo" : "video";
const videoNamed = new Map(run.videos.map((video) => [video.name, video]));

/** Tell the views that something is different for a video, or for any if none is given. */
const announce = (video) => document.dispatchEvent(new CustomEvent("edited", { detail: video }));

function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** The name of a score's colour. */
const grade = (score) => (score >= 0.7 ? "found" : score >= 0.4 ? "fair" : "poor");

function toast(message) {
  const node = byId("toast");
  node.textContent = message;
  node.classList.add("shown");
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => node.classList.remove("shown"), 1500 + 40 * message.length);
}
