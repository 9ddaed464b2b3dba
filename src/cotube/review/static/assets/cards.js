// One video's entry in the overview.
"use strict";

const cards = (() => {
  const link = (video, frame = 0) => `#video=${video.id}&frame=${frame}`;

  function badges(video) {
    const edit = edits.pending(video);
    const [rejected, confirmed] = [edits.isRejected(video), edits.isConfirmed(video)];
    const hinted = edits.stored(video).size;
    const [start, stop] = video.analysed;
    const absent = 1 - video.boxed / (stop - start);
    const isEmpty =
      confirmed && edits.hintedFrames(video).every((frame) => !edits.at(video, frame).boxes.length);
    return [
      rejected &&
        (edit.rejected || run.live ? badge("edit", "Rejected") : badge("stored", "Rejected by hint")),
      confirmed && badge(edit.frames.size ? "edit" : "stored", isEmpty ? "Confirmed empty" : "Confirmed"),
      !confirmed &&
        !run.live &&
        edit.frames.size > 0 &&
        badge("edit", `${counted(edit.frames.size, "frame")} edited`),
      !confirmed && hinted > 0 && badge("stored", counted(hinted, "stored hint")),
      video.error && badge("poor", video.media ? "Partly read" : "No preview"),
      !video.boxed && !edits.isReviewed(video) && badge("poor", "Nothing found"),
      video.boxed > 0 && absent >= 0.005 && badge("", `Absent ${percent(Math.min(absent, 0.99))}`),
      stop - start < video.frames && badge("", "Analysed in part"),
      video.otherKind && badge("fair", "Unlike its label"),
      video.secondInstance.length > 0 && badge("second", "Second instance"),
      video.doubtfulJoins.length > 0 && badge("second", counted(video.doubtfulJoins.length, "possible swap")),
    ].filter(Boolean);
  }

  function facts(video) {
    const label = !video.name.startsWith(`${video.label}/`) && video.label;
    const shots = video.shots.length > 1 && counted(video.shots.length, "shot");
    const length =
      video.fps && video.frames >= 10 * video.fps
        ? clock(video.frames / video.fps)
        : counted(video.frames, "frame");
    return [label, ...(run.stills ? [`${video.width} × ${video.height}`] : [length, shots])]
      .filter(Boolean)
      .join(" · ");
  }

  function meter(title, share, text = percent(share), merit = share) {
    const bar = element("i");
    bar.style.width = percent(share);
    const parts = [element("span", "", title), element("div", "", bar), element("b", "", text)];
    return element("div", `meter ${grade(merit)}`, ...parts);
  }

  /** One of the percentages of `cotube eval`. */
  const figure = ({ title, value, lowerIsBetter }) =>
    meter(title, value / 100, value.toFixed(1), lowerIsBetter ? 1 - value / 100 : value / 100);

  function actions(video) {
    const photo = (hint) => () => correcting.confirmPhoto(video, hint());
    const found = () => hints.of(shownBoxes(video, 0, video.thumbnails[0].found));
    const isPhoto = video.frames === 1 && video.media;
    return [
      isPhoto && video.boxed > 0 && button("Confirm", photo(found)),
      isPhoto &&
        button(
          "Empty",
          photo(() => hints.EMPTY),
        ),
      button(edits.isRejected(video) ? "Bring back" : "Reject", () => correcting.toggleRejected(video)),
    ];
  }

  function thumbnail(video, { frame, found, truth, miss }, index) {
    const picture = element("div", "shot", ...boxNodes(video, frame, found, truth));
    picture.style.setProperty("--aspect", video.aspect);
    picture.style.backgroundImage = `url("${video.strip}")`;
    picture.style.backgroundSize = `100% ${100 * video.thumbnails.length}%`;
    picture.style.backgroundPositionY = `${(100 * index) / Math.max(video.thumbnails.length - 1, 1)}%`;
    const caption = [miss && "miss", !run.stills && String(frame)].filter(Boolean).join(" ");
    const node = element(
      "a",
      miss ? "thumbnail miss" : "thumbnail",
      picture,
      caption && element("small", "", caption),
    );
    node.href = link(video, frame);
    node.tabIndex = -1;
    return node;
  }

  function fill(card, video) {
    const name = element("a", "name", video.name);
    name.href = link(video);
    const about = element(
      "div",
      "about",
      name,
      !run.stills && element("div", "facts", facts(video)),
      ...video.figures.map(figure),
      video.boxed > 0 && meter("Certainty", video.score),
      element("div", "badges", ...badges(video)),
      element("div", "actions", ...actions(video)),
    );
    const strip = video.thumbnails.map((entry, index) => thumbnail(video, entry, index));
    card.replaceChildren(
      about,
      video.strip ? element("div", "strip", ...strip) : element("p", "cause", video.error),
    );
    card.classList.toggle("rejected", edits.isRejected(video));
  }

  return { fill, badges, facts, link };
})();
