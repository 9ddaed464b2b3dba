// Swapping, joining, splitting and deleting the tracks of the open video.
//
// A run takes hinted boxes with one name for one individual, and those with different names for different
// ones. So each edit names a box on either side of the place where a track changes its number.
"use strict";

const tracks = (() => {
  const NEAR = 1.2; // The distance, in box sizes, within which two tracks are crossing.
  const CHOICE = 10; // Among this many frames at a track's end, its surest box is named.
  const DENIAL = 2; // Seconds between the hints that delete a track.
  const { now } = player;

  /** Each track's entries by ascending frame. */
  function all() {
    const found = new Map();
    const frames = new Set([...now.details.found.keys(), ...edits.hintedFrames(now.video)]);
    for (const frame of [...frames].sort((a, b) => a - b)) {
      for (const entry of player.boxesAt(frame).filter(({ track }) => track !== undefined)) {
        if (!found.has(entry.track)) found.set(entry.track, new Map());
        found.get(entry.track).set(frame, entry);
      }
    }
    return found;
  }

  const framesOf = (track) => [...track.keys()];
  const surest = (track, frames) =>
    frames.reduce((a, b) => (track.get(b).score > track.get(a).score ? b : a));
  const nameOf = (known, number) =>
    [...(known.get(number)?.values() ?? [])].find(({ name }) => name)?.name ?? `${number}`;

  function distance(a, b) {
    const side = ([x1, y1, x2, y2]) => Math.sqrt((x2 - x1) * (y2 - y1));
    return Math.hypot(a[0] + a[2] - b[0] - b[2], a[1] + a[3] - b[1] - b[3]) / (side(a) + side(b));
  }

  /** Where two tracks last met before a frame, and the last frame before that on which they were apart. */
  function crossing(first, second, frame) {
    const shared = framesOf(first)
      .filter((at) => at <= frame && second.has(at))
      .reverse();
    const gaps = shared.map((at) => distance(first.get(at).box, second.get(at).box));
    const least = gaps.reduce((a, b) => Math.min(a, b));
    const near = Math.max(NEAR, least);
    const begin = gaps.findIndex((gap) => gap <= near);
    const end = gaps.findIndex((gap, index) => index > begin && gap > near);
    const meeting = gaps.slice(begin, end < 0 ? undefined : end);
    const at = shared[begin + meeting.indexOf(meeting.reduce((a, b) => Math.min(a, b)))];
    return { at, apart: end < 0 ? Math.min(shared.at(-1), at - 1) : shared[end] };
  }

  /** Give tracks other `numbers` from `start` on, and name their boxes at each [frame, track] of `pins`. */
  function renumber(known, numbers, start, pins) {
    const changed = new Map();
    const isPinned = (frame, track) => pins.some((pin) => pin[0] === frame && pin[1] === track);
    const later = edits.hintedFrames(now.video).filter((frame) => frame >= start);
    for (const frame of new Set([...pins.map(([at]) => at), ...later])) {
      const hint = edits.at(now.video, frame);
      const kept = player.boxesAt(frame).filter((entry) => "name" in entry || isPinned(frame, entry.track));
      const named = kept.map(({ box, name, track }) => {
        const number = frame >= start && track in numbers ? numbers[track] : track;
        const isNamed = isPinned(frame, track) || (name && number !== track);
        return { box, name: isNamed ? nameOf(known, number) : name };
      });
      const renamed = hints.of(named, hint?.partial ?? true);
      if (named.length && !hints.same(renamed, hint)) changed.set(frame, renamed);
    }
    const renumber = { start, stop: now.video.frames, numbers };
    correcting.edit({ frame: now.frame, stretches: hints.packed(changed), renumber });
  }

  const pinUpTo = (known, track, frame) => {
    const last = framesOf(known.get(track)).findLast((at) => at <= frame);
    return last === undefined ? [] : [[last, track]];
  };

  function swap(first, second) {
    const known = all();
    const { at, apart } = crossing(known.get(first), known.get(second), now.frame);
    const pins = [first, second].flatMap((track) => [...pinUpTo(known, track, apart), [now.frame, track]]);
    toast(`Tracks ${first} and ${second} swapped from frame ${at}, where they last met`);
    renumber(known, { [first]: second, [second]: first }, at, pins);
  }

  function split(track) {
    const known = all();
    const before = pinUpTo(known, track, now.frame - 1);
    if (!before.length) return toast(`Track ${track} begins here, so there is nothing to split off`);
    const fresh = Math.max(...known.keys()) + 1;
    toast(`Track ${track} is track ${fresh} from frame ${now.frame}`);
    renumber(known, { [track]: fresh }, now.frame, [...before, [now.frame, track]]);
  }

  function join(first, second) {
    const known = all();
    const [early, late] = [first, second].sort(
      (a, b) => framesOf(known.get(a))[0] - framesOf(known.get(b))[0],
    );
    const [start] = known.get(late).keys();
    const pins = [
      [
        surest(
          known.get(early),
          framesOf(known.get(early))
            .filter((at) => at < start)
            .slice(-CHOICE)
            .reverse(),
        ),
        early,
      ],
      [surest(known.get(late), framesOf(known.get(late)).slice(0, CHOICE)), late],
    ];
    toast(`Track ${late} joined to track ${early}`);
    renumber(known, { [late]: early }, start, pins);
  }

  function remove(track) {
    const changed = new Map();
    let last = -Infinity;
    const own = all().get(track);
    const end = framesOf(own).at(-1);
    for (const [frame, entry] of own) {
      const isDue = frame - last >= DENIAL * (now.video.fps ?? 25) || frame === end;
      if (!(isDue || frame === now.frame || "name" in entry)) continue;
      changed.set(frame, hints.of(player.boxesAt(frame).filter((other) => other.track !== track)));
      last = frame;
    }
    toast(`Track ${track} deleted, by hints on ${counted(changed.size, "frame")}`);
    const renumber = { start: 0, stop: now.video.frames, numbers: { [track]: null } };
    correcting.edit({ frame: now.frame, stretches: hints.packed(changed), renumber });
  }

  /** The tracks that are never seen together with one, as [number, first frame, last frame], nearest first. */
  function joinable(track) {
    const known = all();
    const own = known.get(track);
    const away = ([, first, last]) => Math.max(first - now.frame, now.frame - last);
    return [...known]
      .map(([number, other]) => [number, framesOf(other)])
      .filter(([, frames]) => !frames.some((frame) => own.has(frame)))
      .map(([number, frames]) => [number, frames[0], frames.at(-1)])
      .sort((a, b) => away(a) - away(b));
  }

  return { swap, split, join, remove, joinable };
})();
