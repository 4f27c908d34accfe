// The timeline's state, and what the pointer and the keys do to it.

class Timeline {
  static shortestView = 100;
  static mostArrows = 200;
  #layout = new TimelineLayout();
  #view = {begin: 0, length: 1};
  #frame;
  #selection = {};
  #drag = null;
  #paintRequested = false;

  // `onFrame` hears of a frame that the user has moved into, and `onSelect` of each change of the selected span.
  constructor(scroller, onFrame, onSelect) {
    const canvas = scroller.querySelector('canvas');
    Object.assign(this, {scroller, canvas, onFrame, onSelect});
    canvas.parentElement.style.height = `${this.#layout.height}px`;
    scroller.onscroll = () => this.repaint();
    scroller.onkeydown = (event) => this.#key(event);
    canvas.addEventListener('wheel', (event) => this.#wheel(event), {passive: false});
    canvas.onpointerdown = (event) => {
      this.#drag = {x: event.offsetX, y: event.offsetY, begin: this.#view.begin, top: scroller.scrollTop, moved: false};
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

  // Highlights the span's name, with arrows to what it follows and what follows it.
  select(span) {
    const links = span ? [...causesOf(span), ...followersOf(span)] : [];
    this.#selection = {span, arrows: links.slice(0, Timeline.mostArrows)};
    this.onSelect(span);
    this.repaint();
  }

  // Selects the span and brings `part` of it on screen, wide enough to see, with as little movement as that takes.
  reveal(span, frame, part = span) {
    if (frame !== this.#frame) this.onFrame(frame);
    const length = part.length < 4 * this.#timePerPixel ? this.#allowedLength(part.length * 40) : this.#view.length;
    const isInView = part.length > length / 2 ? overlap(part, this.#view)
                                              : part.begin >= this.#view.begin && endOf(part) <= endOf(this.#view);
    if (length !== this.#view.length || !isInView) {
      this.#view = {begin: part.begin + Math.min(part.length - length, -length / 10) / 2, length};
    }
    hideTooltip();
    this.select(span);
    this.#paint();
    this.scroller.closest('section').scrollIntoView({block: 'nearest'});
    byId('selected').scrollIntoView({block: 'nearest'});
    this.scroller.focus({preventScroll: true});
  }

  repaint() {
    if (this.#paintRequested) return;
    this.#paintRequested = true;
    requestAnimationFrame(() => {
      this.#paintRequested = false;
      this.#paint();
    });
  }

  #paint() {
    TimelineLayout.fitNames(this.canvas.clientWidth);
    const painter = new TimelinePainter(this.canvas, this.scroller, this.#layout, this.#view);
    painter.paint(this.#frame, this.#selection);
    const {span} = this.#selection;
    const outline = byId('selected');
    outline.hidden = !span || !overlap(span, this.#view);
    for (const [side, pixels] of Object.entries(span ? painter.boxOf(span) : {})) outline.style[side] = `${pixels}px`;
    outline.style.opacity = outline.offsetTop < this.scroller.scrollTop + TimelineLayout.rulerHeight ? 0 : 1;
    const range = byId('view-range');
    range.textContent = `${timeText(this.#view.length)} in view`;
    Object.assign(range.dataset, this.#view);
  }

  #allowedLength(length) {
    return clamp(length, Timeline.shortestView, profile.length * 1.02);
  }

  #setView(begin, wantedLength) {
    const length = this.#allowedLength(wantedLength);
    const view = {begin: clamp(begin, profile.begin - length / 2, endOf(profile) - length / 2), length};
    this.#view = view;
    if (!overlap(this.#frame, view)) this.onFrame(frameAt(view.begin + length / 2));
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
    if (event.offsetX < TimelineLayout.left || event.offsetY < TimelineLayout.rulerHeight) return undefined;
    return this.#layout.spanAt(this.#timeAt(event), event.offsetY + this.scroller.scrollTop, 2 * this.#timePerPixel);
  }

  // Over the threads' names the wheel still scrolls.
  #wheel(event) {
    if (event.offsetX < TimelineLayout.left) return;
    event.preventDefault();
    const {deltaX, deltaY} = event;
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (Math.abs(deltaX) > Math.abs(deltaY)) this.pan(deltaX * pixels / this.canvas.clientWidth);
    else this.zoom(2 ** (deltaY * pixels / 240), this.#timeAt(event));
  }

  #dragTo(event) {
    const {x, y, begin, top} = this.#drag;
    this.#drag.moved ||= Math.hypot(event.offsetX - x, event.offsetY - y) > 3;
    if (!this.#drag.moved) return;
    this.scroller.scrollTop = top + y - event.offsetY;
    this.#setView(begin + (x - event.offsetX) * this.#timePerPixel, this.#view.length);
  }

  // With nothing selected, the left and right arrows are left to pick a frame.
  #key(event) {
    const {span} = this.#selection;
    const across = {ArrowLeft: -1, ArrowRight: 1}[event.key];
    const down = {ArrowUp: -1, ArrowDown: 1}[event.key];
    if (hasModifier(event) || !(event.key === 'Enter' || down || (across && span))) return;
    event.preventDefault();
    if (span && event.key === 'Enter') return this.fit(span);
    const next = span ? this.#layout.neighbourOf(span, across, down, this.#view)
                      : this.#layout.nearestSpan(Math.max(this.#frame.begin, this.#view.begin), this.#view);
    if (next) this.reveal(next, overlap(next, this.#frame) ? this.#frame : frameAt(next.begin));
  }

  #hover(event) {
    const span = this.#spanAt(event);
    this.canvas.style.cursor = span ? 'pointer' : 'grab';
    if (!span) return hideTooltip();
    showTooltip(event, swatchedName(span), [...factsOf(span), ['after', causesText(span)]]);
  }
}
