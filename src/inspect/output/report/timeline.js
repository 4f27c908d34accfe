// The timeline's state, and what the pointer does to it.

class Timeline {
  static shortestView = 100;
  static mostArrows = 200;
  #layout = new TimelineLayout();
  #view = {begin: 0, length: 1};
  #frame;
  #selection = {};
  #drag = null;
  #paintRequested = false;

  // `onFrame` hears of a frame that the user has moved into.
  constructor(canvas, onFrame) {
    Object.assign(this, {canvas, onFrame});
    canvas.addEventListener('wheel', (event) => this.#wheel(event), {passive: false});
    canvas.onpointerdown = (event) => {
      this.#drag = {x: event.offsetX, begin: this.#view.begin, moved: false};
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => this.#drag ? this.#dragTo(event) : this.#hover(event);
    canvas.onpointerup = (event) => {
      if (this.#drag?.moved === false) this.select(this.#spanAt(event));
      this.#drag = null;
    };
    canvas.onpointercancel = () => this.#drag = null;
    canvas.onpointerleave = hideTooltip;
    canvas.ondblclick = (event) => this.fit(this.#spanAt(event) ?? this.#frame);
  }

  setFrame(frame) {
    this.#frame = frame;
    this.repaint();
  }

  fit({begin, length}) {
    this.#setView(begin - length * 0.01, length * 1.02);
  }

  zoom(factor, around = this.#view.begin + this.#view.length / 2) {
    const length = this.#allowedLength(this.#view.length * factor);
    this.#setView(around - (around - this.#view.begin) * length / this.#view.length, length);
  }

  pan(share) {
    this.#setView(this.#view.begin + share * this.#view.length, this.#view.length);
  }

  // Highlights the span's name, with arrows to what it follows, what follows it, and its other stays.
  select(span) {
    this.#selection = {};
    if (span) {
      const {spans} = profile;
      const edges = profile.edges.filter(({from, to}) => from === span.index || to === span.index);
      const arrows = edges.slice(0, Timeline.mostArrows).map(({from, to}) => [spans[from], spans[to]]);
      const previous = spans.find(({next}) => next === span.index);
      if (previous) arrows.push([previous, span]);
      if (span.next >= 0) arrows.push([span, spans[span.next]]);
      this.#selection = {name: span.name, span, arrows};
    }
    this.repaint();
  }

  repaint() {
    if (this.#paintRequested) return;
    this.#paintRequested = true;
    requestAnimationFrame(() => {
      this.#paintRequested = false;
      new TimelinePainter(this.canvas, this.#layout, this.#view).paint(this.#frame, this.#selection);
      const range = byId('view-range');
      range.textContent = `${timeText(this.#view.length)} in view`;
      Object.assign(range.dataset, this.#view);
    });
  }

  #allowedLength(length) {
    return clamp(length, Timeline.shortestView, profile.length * 1.02);
  }

  #setView(begin, wantedLength) {
    const length = this.#allowedLength(wantedLength);
    const view = {begin: clamp(begin, profile.begin - length / 2, endOf(profile) - length / 2), length};
    this.#view = view;
    if (endOf(this.#frame) < view.begin || this.#frame.begin > endOf(view)) {
      this.onFrame(profile.frames[firstEndingAfter(profile.frames, view.begin + length / 2)] ?? profile.frames.at(-1));
    }
    hideTooltip();
    this.repaint();
  }

  get #timePerPixel() {
    return this.#view.length / Math.max(this.canvas.clientWidth - TimelineLayout.left, 1);
  }

  #timeAt(event) {
    return this.#view.begin + (event.offsetX - TimelineLayout.left) * this.#timePerPixel;
  }

  #spanAt(event) {
    if (event.offsetX < TimelineLayout.left) return undefined;
    return this.#layout.spanAt(this.#timeAt(event), event.offsetY, 2 * this.#timePerPixel);
  }

  // Over the threads' names the wheel still scrolls the page.
  #wheel(event) {
    if (event.offsetX < TimelineLayout.left) return;
    event.preventDefault();
    const {deltaX, deltaY} = event;
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (Math.abs(deltaX) > Math.abs(deltaY)) this.pan(deltaX * pixels / this.canvas.clientWidth);
    else this.zoom(2 ** (deltaY * pixels / 240), this.#timeAt(event));
  }

  #dragTo(event) {
    const distance = event.offsetX - this.#drag.x;
    this.#drag.moved ||= Math.abs(distance) > 3;
    if (this.#drag.moved) this.#setView(this.#drag.begin - distance * this.#timePerPixel, this.#view.length);
  }

  #causesText(span) {
    const counts = new Map();
    for (const {from, resource} of profile.edges.filter(({to}) => to === span.index)) {
      const cause = nameOf(profile.spans[from]) + (resource ? ` (on ${profile.names[resource]})` : '');
      counts.set(cause, (counts.get(cause) ?? 0) + 1);
    }
    const texts = [...counts].slice(0, 4).map(([cause, count]) => count > 1 ? `${cause} ×${count}` : cause);
    return texts.join(', ') + (counts.size > 4 ? `, and ${numberText(counts.size - 4)} more` : '');
  }

  #hover(event) {
    const span = this.#spanAt(event);
    this.canvas.style.cursor = span ? 'pointer' : 'grab';
    if (!span) return hideTooltip();
    const next = profile.spans[span.next];
    showTooltip(event, swatchedName(span), [
      [isOwnCode(span) ? 'time' : kindOf(span), timeText(span.length)],
      ['items', span.items > 0 && numberText(span.items)],
      ['thread', nameOf(profile.threads[span.thread])],
      ['starts at', timeText(span.begin - this.#frame.begin)],
      ['queued for', span.queued > 0 && timeText(span.queued)],
      ['after', this.#causesText(span)],
      [waits(span) ? 'waits for' : 'ending', waitText(span.ending, span.object)],
      ['resumes', next && `${timeText(next.begin - endOf(span))} later, on ${nameOf(profile.threads[next.thread])}`],
      ['median run', !isOwnCode(span) && jobOf(span).count > 1 && timeText(jobOf(span).median)],
      ['critical path', span.critical && 'yes'],
    ]);
  }
}
