// Puts a numbered frame on the canvas.
//
// A preview holds frame n at n / run.previewRate seconds. It is never played, only sought, because a playing
// video can move on between naming its frame and being drawn. Nor is the "seeked" event enough: it can come
// while the old frame is still up. So a frame is drawn once the browser reports having presented it, and the
// picture and its boxes change together, in playback too.
"use strict";

class Picture {
  /** Milliseconds after which a seek that the browser has not confirmed is made again. */
  static PATIENCE = 1000;
  /** How many times that may pass before the reviewer is told. */
  static TRIES = 5;
  /** Milliseconds for which a frame must stay before the source's own pixels are asked for. */
  static REST = 150;

  /** `onFrame(frame)` is called as each frame is drawn, and `onError(message)` if none can be. */
  constructor(canvas, video, onFrame, onError) {
    Object.assign(this, {
      canvas,
      video,
      onFrame,
      onError,
      waits: 0,
      wanted: 0,
      sought: null,
      presented: null,
      busy: true,
      held: false,
    });
    const isPhoto = video.frames === 1;
    this.source = isPhoto ? new Image() : document.createElement("video");
    this.original = new Image();
    this.source.onerror = () => {
      clearTimeout(this.timer);
      onError(`${video.media} is missing, or this browser cannot decode it.`);
    };
    if (isPhoto) {
      this.source.onload = () => this.draw(0);
    } else if (!this.source.requestVideoFrameCallback) {
      onError("This browser cannot tell which frame of a video it shows. Use a current Chrome or Firefox.");
    } else {
      Object.assign(this.source, { muted: true, playsInline: true, preload: "auto" });
      this.source.onloadeddata = () => this.sought === null && this.seek();
      this.source.onseeked = () => this.settle();
      this.watch();
      this.wait();
    }
    this.source.src = video.media;
  }

  /** Ask for a frame. Of several requests during one seek, only the last is served. */
  show(frame) {
    this.wanted = frame;
    if (!this.busy && frame !== this.sought) this.seek();
  }

  /** Stay on `frame`, which is on the canvas, without showing a seek to another that is under way. */
  hold(frame) {
    this.held = this.busy && this.sought !== frame;
    this.show(frame);
  }

  watch() {
    this.watching = this.source.requestVideoFrameCallback((_, { mediaTime }) => {
      // A frame's time may be reported rounded, or as the time that was sought.
      this.presented = Math.floor(mediaTime * run.previewRate + 0.25);
      this.watch();
      this.settle();
    });
  }

  seek() {
    this.busy = true;
    this.sought = this.wanted;
    this.source.currentTime = (this.sought + 0.5) / run.previewRate;
    this.wait();
  }

  wait() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      // A hidden tab presents no frames, and that is no fault.
      if (!document.hidden && ++this.waits === Picture.TRIES) this.onError(this.delay());
      if (this.source.seeking || this.sought === null) this.wait();
      else this.seek();
    }, Picture.PATIENCE);
  }

  /** Say why no frame has come. */
  delay() {
    if (this.source.seeking || this.sought === null) {
      return `The browser is still reading ${this.video.media}. The disk or the connection may be slow.`;
    }
    return (
      `The browser does not confirm that it shows frame ${this.sought}, so no boxes can be trusted on it. ` +
      "Turn off its hardware video decoding, or use another browser."
    );
  }

  settle() {
    if (!this.busy || this.source.seeking || this.presented !== this.sought) return;
    clearTimeout(this.timer);
    this.waits = 0;
    const isWanted = !this.held || this.sought === this.wanted;
    this.busy = this.held = false;
    if (isWanted) this.draw(this.sought);
    this.show(this.wanted);
  }

  draw(frame) {
    this.paint(this.source);
    this.onFrame(frame);
    if (run.live) this.sharpen(frame);
  }

  /** Replace a frame that stays on the screen with the source's own pixels. */
  sharpen(frame) {
    clearTimeout(this.resting);
    this.original.onload = null;
    this.resting = setTimeout(() => {
      if (this.wanted !== frame) return;
      this.original = Object.assign(new Image(), { onload: () => this.paint(this.original) });
      this.original.src = `frames/${this.video.id}/${frame}`;
    }, Picture.REST);
  }

  paint(source) {
    const { canvas } = this;
    const width = source.videoWidth ?? source.naturalWidth;
    const height = source.videoHeight ?? source.naturalHeight;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d").drawImage(source, 0, 0, width, height);
  }

  close() {
    clearTimeout(this.timer);
    clearTimeout(this.resting);
    this.original.onload = null;
    Object.assign(this.source, { onload: null, onerror: null, onloadeddata: null, onseeked: null });
    this.source.cancelVideoFrameCallback?.(this.watching);
    this.source.removeAttribute("src");
    this.source.load?.(); // Frees the decoder, of which a browser allows only so many.
  }
}
