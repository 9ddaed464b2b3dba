// Which videos the overview lists, under which headings, and in what order.
"use strict";

const ordering = (() => {
  const collator = new Intl.Collator("en", { numeric: true });
  const byName = (a, b) => collator.compare(a.name, b.name);
  const settled = (video) => (edits.isRejected(video) ? 2 : Number(edits.isConfirmed(video)));
  const worstFirst = (a, b) =>
    settled(a) - settled(b) || b.missed - a.missed || a.score - b.score || byName(a, b);

  const worst = run.hasTruth ? "Misses first" : "Least certain first";
  const orders = {
    label: { title: `${worst}, by label`, compare: worstFirst },
    worst: { title: worst, compare: worstFirst, flat: true },
    name: { title: "By name", compare: byName },
  };
  const states = {
    any: { title: "Reviewed or not", holds: () => true },
    open: { title: "Not yet reviewed", holds: (video) => !edits.isReviewed(video) },
    edited: { title: "Edited", holds: (video) => edits.hintedFrames(video).length > 0 },
    rejected: { title: "Rejected", holds: edits.isRejected },
  };

  /** Spell a text without its case, its accents and stray spaces. */
  const plain = (text) =>
    text
      .normalize("NFKD")
      .replace(/\p{Mn}/gu, "")
      .replace(/\s+/g, " ")
      .trim()
      .toLowerCase();

  function heading(video) {
    if (video.label) return video.label;
    return video.group ? `Related group ${video.group}` : "No label";
  }

  /** A Map from heading to videos, in the order of each heading's first video. */
  function byHeading(videos) {
    const sections = new Map();
    for (const video of videos) {
      if (!sections.has(heading(video))) sections.set(heading(video), []);
      sections.get(heading(video)).push(video);
    }
    return sections;
  }

  function sections({ order, only, state, search }) {
    const { compare, flat, title } = orders[order];
    const wanted = (video) =>
      (only === null || heading(video) === only) &&
      states[state].holds(video) &&
      plain(video.name).includes(plain(search));
    const videos = run.videos.filter(wanted).sort(compare);
    return flat && videos.length ? new Map([[only ?? title, videos]]) : byHeading(videos);
  }

  return { orders, states, heading, byHeading, sections };
})();
