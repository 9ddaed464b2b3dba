// The list of videos. A card is filled only once it nears the screen, which keeps thousands of them quick.
"use strict";

const overview = (() => {
  const KEY = `cotube-review-view:${run.id}`;
  const choice = { order: run.hasTruth ? "worst" : "label", only: null, state: "any", search: "" };
  const cardOf = new Map();
  const videoOf = new WeakMap();
  let listed = [];
  let selected = null;

  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        cards.fill(target, videoOf.get(target));
        observer.unobserve(target);
      }
    },
    { root: byId("scroller"), rootMargin: "600px" },
  );

  function card(video) {
    const node = element("article", "card");
    node.onclick = node.onpointermove = () => select(video);
    cardOf.set(video, node);
    videoOf.set(node, video);
    observer.observe(node);
    return node;
  }

  function section([heading, videos]) {
    const body = element("div", run.stills ? "tiles" : "rows");
    for (const video of videos) body.append(card(video));
    const title = element("h2", "", heading, element("small", "", counted(videos.length, inputNoun)));
    return element("section", "", title, body);
  }

  /** Edits do not call this, so that the list stays put under the reviewer's hands. */
  function list() {
    const sections = ordering.sections(choice);
    observer.disconnect();
    cardOf.clear();
    listed = [...sections.values()].flat();
    byId("list").replaceChildren(...[...sections].map(section));
    if (!listed.length) byId("list").append(element("p", "none", `No ${inputNoun}s to show.`));
    select(listed[0]);
    byId("scroller").scrollTop = 0;
  }

  function select(video) {
    cardOf.get(selected)?.classList.remove("selected");
    selected = video;
    cardOf.get(video)?.classList.add("selected");
  }

  function reveal(video) {
    select(video);
    cardOf.get(video)?.scrollIntoView({ block: "nearest" });
  }

  /** The video that a key means: the selected one, unless that was scrolled away. */
  function target() {
    if (!selected) return null;
    const [card, view] = [cardOf.get(selected), byId("scroller")].map((node) => node.getBoundingClientRect());
    if (card.bottom > view.top && card.top < view.bottom) return selected;
    const pointed = videoOf.get(document.querySelector(".card:hover"));
    reveal(pointed ?? selected);
    return pointed;
  }

  const neighbour = (video, step) => listed[clamp(listed.indexOf(video) + step, 0, listed.length - 1)];

  /** How many cards stand side by side. */
  function columns() {
    const grid = cardOf.get(selected)?.parentElement;
    return grid && run.stills ? getComputedStyle(grid).gridTemplateColumns.split(" ").length : 1;
  }

  function filterButton(title, only, videos) {
    const button = element("button", "", element("span", "", title), element("small", "", videos.length));
    button.classList.toggle("current", only === choice.only);
    button.onclick = () => {
      choice.only = only;
      for (const other of byId("sections").children) other.classList.toggle("current", other === button);
      list();
    };
    return button;
  }

  function showProblems() {
    const node = byId("problems");
    node.hidden = !run.problems.length;
    node.open = run.problems.length <= 5;
    node.firstElementChild.textContent = `${counted(run.problems.length, "input")} could not be read in full`;
    for (const { name, kind, error } of run.problems) {
      const term = element("dt", "", element("span", "badge poor", kind), name);
      node.lastElementChild.append(term, element("dd", "", error));
    }
  }

  /** Keep the filters, the order and the place for a reload of this tab. */
  function remember() {
    sessionStorage.setItem(
      KEY,
      JSON.stringify({ choice, name: selected?.name, top: byId("scroller").scrollTop }),
    );
  }

  function recall() {
    try {
      return JSON.parse(sessionStorage.getItem(KEY)) ?? {};
    } catch {
      return {}; // The browser forbids storage.
    }
  }

  function menu(id, key, options) {
    for (const [value, { title }] of Object.entries(options)) {
      byId(id).append(new Option(title, value, false, value === choice[key]));
    }
    byId(id).onchange = ({ target }) => {
      choice[key] = target.value;
      target.blur();
      list();
    };
  }

  function search(text) {
    if (text === choice.search) return;
    choice.search = byId("search").value = text;
    list();
  }

  function start() {
    const earlier = recall();
    Object.assign(choice, earlier.choice);
    if (!ordering.byHeading(run.videos).has(choice.only)) choice.only = null;
    const headings = [...ordering.byHeading(run.videos)].sort(([a], [b]) => a.localeCompare(b));
    byId("sections").append(
      filterButton(`All ${inputNoun}s`, null, run.videos),
      ...headings.map(([heading, videos]) => filterButton(heading, heading, videos)),
    );
    menu("order", "order", ordering.orders);
    menu("state-filter", "state", ordering.states);
    byId("search").value = choice.search;
    byId("search").oninput = ({ target }) => search(target.value);
    addEventListener("pagehide", remember);
    document.addEventListener("edited", ({ detail: video }) => {
      for (const changed of video ? [video] : listed) {
        if (cardOf.get(changed)?.hasChildNodes()) cards.fill(cardOf.get(changed), changed);
      }
    });
    showProblems();
    list();
    if (cardOf.has(videoNamed.get(earlier.name))) select(videoNamed.get(earlier.name));
    byId("scroller").scrollTop = earlier.top ?? 0;
  }

  return {
    start,
    reveal,
    neighbour,
    columns,
    target,
    search,
    listed: () => listed,
    place: (video) => (listed.includes(video) ? `${listed.indexOf(video) + 1} of ${listed.length}` : ""),
    move(step) {
      document.activeElement.blur(); // Enter now means the card.
      reveal(neighbour(selected, step));
    },
  };
})();
