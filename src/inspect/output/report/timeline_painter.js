// Paints the timeline once. The cost follows the pixels on screen, not the spans in view.

const hatching = element('canvas', {width: 6, height: 6});
hatching.getContext('2d').strokeStyle = '#ffffff60';
hatching.getContext('2d').stroke(new Path2D('M0 6L6 0'));

class TimelinePainter {
  // `scroller` is the element through which part of the lanes is seen.
  constructor(canvas, scroller, layout, view) {
    const context = beginPainting(canvas, Math.min(scroller.clientHeight, layout.height));
    Object.assign(this, {layout, view, context, right: canvas.clientWidth, top: scroller.scrollTop});
    this.bottom = this.top + scroller.clientHeight;
    this.scale = Math.max(this.right - TimelineLayout.left, 1) / view.length;
  }

  paint(frame, {span, arrows}) {
    const {context, layout} = this;
    const {left, rulerHeight} = TimelineLayout;
    const lanes = layout.lanes.filter(({top, bottom}) => bottom > this.top && top < this.bottom);
    this.#within(0, rulerHeight, this.top, () => this.#lanes(lanes, frame));
    context.fillStyle = theme.muted;
    context.fillText('busy', left - 8 - context.measureText('busy').width, 11);
    this.#within(left, 0, 0, () => this.#ruler(frame));
    this.#within(left, rulerHeight, this.top, () => {
      for (const lane of lanes) {
        this.#schedulerEvents(lane);
        for (const row of lane.own ? [lane.own, ...lane.nested] : lane.nested) this.#row(row, span?.name);
        this.#preemptions(lane);
      }
      this.#otherFrames(frame);
      this.#criticalPath(frame);
      this.#arrows(arrows ?? []);
    });
  }

  // Where the span lies among all the lanes, as far as it is in view.
  boxOf(span) {
    const {top, height} = this.layout.rowOf(span);
    const x = (time) => clamp(this.#x(time), TimelineLayout.left, this.right);
    return {left: x(span.begin), top, width: Math.max(x(endOf(span)) - x(span.begin), 1), height};
  }

  #within(left, top, scrolled, paint) {
    const {context} = this;
    context.save();
    context.beginPath();
    context.rect(left, top, this.right, this.layout.height);
    context.clip();
    context.translate(0, -scrolled);
    paint();
    context.restore();
  }

  #x(time) {
    return clamp(TimelineLayout.left + (time - this.view.begin) * this.scale, -1e5, 1e5);
  }

  // Visits what is in view, but only one stretch of those that end within the same pixel.
  #eachVisible(stretches, visit, spacing = 1) {
    let index = firstEndingAfter(stretches, this.view.begin - 1);
    while (index < stretches.length && stretches[index].begin <= endOf(this.view)) {
      const stretch = stretches[index];
      const x = Math.max(Math.floor(this.#x(stretch.begin)), TimelineLayout.left - 4);
      const right = Math.max(Math.min(Math.floor(this.#x(endOf(stretch))), this.right + 4), x + spacing);
      visit(stretch, x, right - x, index);
      const covered = this.view.begin + (right - TimelineLayout.left) / this.scale;
      index = firstEndingAfter(stretches, Math.min(covered, stretch.begin + spacing / this.scale), index + 1);
    }
  }

  #label(text, x, y, width, colour) {
    const {context} = this;
    let shown = text.slice(0, width / 4);
    const needed = context.measureText(shown).width;
    if (needed > width || shown !== text) {
      shown = `${shown.slice(0, Math.max(shown.length * Math.min(width / needed, 1) - 2, 1))}…`;
    }
    context.fillStyle = colour;
    context.fillText(shown, x, y, width);
  }

  #lanes(lanes, frame) {
    const {context} = this;
    const {left} = TimelineLayout;
    for (const {thread, top, bottom} of lanes) {
      context.fillStyle = theme.line;
      context.fillRect(0, top, this.right, 1);
      context.fillStyle = theme.page;
      context.fillRect(left, top + 1, this.right, bottom - top - 1);
      const y = top + (this.layout.compact ? 9 : 18);
      this.#label(nameOf(thread), 0, y, left - 44, theme.text);
      context.fillStyle = theme.muted;
      context.textAlign = 'right';
      context.fillText(shareText(busyTime(frame, thread), frame.length), left - 8, y);
      context.textAlign = 'left';
    }
  }

  // Times count from the start of the picked frame.
  #ruler(frame) {
    const {context, view} = this;
    const step = roundStep(100 / this.scale);
    const first = Math.floor((view.begin - frame.begin) / step) * step;
    for (let time = first; frame.begin + time <= endOf(view); time += step) {
      const x = Math.round(this.#x(frame.begin + time));
      context.fillStyle = '#ffffff14';
      context.fillRect(x, 4, 1, this.layout.height);
      context.fillStyle = theme.muted;
      const text = timeText(time, step);
      const fits = x + 4 >= TimelineLayout.left && x + 4 + context.measureText(text).width < this.right;
      if (fits) context.fillText(text, x + 4, 11);
    }
  }

  // Left out of compact lanes, where they would drown the jobs.
  #schedulerEvents({top, firstRow, sleeps, steals}) {
    if (this.layout.compact) return;
    const {context} = this;
    const middle = Math.round(firstRow.top + firstRow.height / 2);
    this.#eachVisible(sleeps, (sleep, x, width) => {
      const room = width > 90 ? 48 : 0;
      context.fillStyle = theme.line;
      context.fillRect(x + room, middle, width - room, 1);
      if (room > 0) this.#label('asleep', x + 7, middle, room, '#717c8f');
    });
    context.fillStyle = theme.muted;
    context.beginPath();
    this.#eachVisible(steals, (steal, x) => {
      context.moveTo(x - 3, top + 1);
      context.lineTo(x + 3, top + 1);
      context.lineTo(x, top + 5);
    }, 10);
    context.fill();
  }

  // Hatched, over whatever the thread was in.
  #preemptions({top, bottom, pauses}) {
    const {context} = this;
    this.#eachVisible(pauses, (pause, x, width) => {
      if (pause.length * this.scale < 1) return;
      context.fillStyle = '#10131850';
      context.fillRect(x, top + 1, width, bottom - top - 1);
      context.fillStyle = context.createPattern(hatching, 'repeat');
      context.fillRect(x, top + 1, width, bottom - top - 1);
    });
  }

  #row({spans, top, height}, highlighted) {
    const {context} = this;
    const isDimmed = (span) => highlighted !== undefined && span.name !== highlighted;
    const groups = [];  // Neighbours of one name that are too narrow for labels of their own share one.
    this.#eachVisible(spans, (span, x, width, index) => {
      context.globalAlpha = (isDimmed(span) ? 0.35 : 1) * (isZone(span) ? 0.35 : 1);
      if (isIdle(span)) {
        context.globalAlpha = isDimmed(span) ? 0.35 : 1;
        context.strokeStyle = theme.muted;
        context.strokeRect(x + 0.5, top + 0.5, width - 1, height - 1);
      } else {
        context.fillStyle = colourOf(span);
        context.fillRect(x, top, width > 3 ? width - 1 : width, height);
      }
      context.globalAlpha = 1;
      if (waits(span) && !isZone(span) && width > 5) {
        context.fillStyle = waitsForLock(span) ? theme.alert : theme.text;
        context.fillRect(x + width - 4, top, 3, height);
      }
      const group = groups.at(-1);
      const narrow = width < 7 * nameOf(span).length;
      if (narrow && group?.narrow && group.span.name === span.name && x <= group.right + 1) {
        Object.assign(group, {right: x + width, last: index, painted: group.painted + 1});
      } else {
        groups.push({span, narrow, x, right: x + width, first: index, last: index, painted: 1});
      }
    });
    if (height < 12) return;
    for (const {span, x, right, first, last, painted} of groups) {
      if (right - x < 30) continue;
      const count = painted === last - first + 1 ? `×${painted}` : '×many';
      const detail = painted === 1 ? timeText(span.length) : count;
      const fullText = `${nameOf(span)}  ${detail}`;
      const text = right - x > 7 * fullText.length ? fullText : nameOf(span);
      const ink = isZone(span) || isDimmed(span) ? theme.text : theme.page;
      if (painted > 1 && ink === theme.page) {
        context.fillStyle = colourOf(span);
        context.fillRect(x, top + height / 2 - 6, Math.min(context.measureText(text).width + 7, right - x - 5), 12);
      }
      this.#label(text, x + 4, top + height / 2, right - x - 8, ink);
    }
  }

  #otherFrames(frame) {
    const {context, layout} = this;
    const top = TimelineLayout.rulerHeight;
    context.fillStyle = '#10131899';
    context.fillRect(-1e5, top, this.#x(frame.begin) + 1e5, layout.height);
    context.fillRect(this.#x(endOf(frame)), top, 2e5, layout.height);
    context.fillStyle = theme.own;
    this.#eachVisible(profile.frames, (other, x, width) => {
      if (width > 8) context.fillRect(Math.round(this.#x(other.begin)), top, 1, layout.height);
    });
  }

  // A line under each step, joined from one to the next.
  #criticalPath(frame) {
    const {context} = this;
    const joins = new Path2D();
    context.fillStyle = context.strokeStyle = theme.path;
    let previous;
    this.#eachVisible(frame.path, (step, x, width) => {
      const {top, height} = this.layout.rowOf(profile.spans[step.span]);
      const y = top + height - 1;
      context.fillStyle = theme.page;
      context.fillRect(x, y - 2, width, 1);
      context.fillStyle = theme.path;
      context.fillRect(x, y - 1, width, 3);
      if (previous) {
        joins.moveTo(...previous);
        joins.lineTo(x, y);
      }
      previous = [x + width, y];
    });
    context.setLineDash([3, 2]);
    context.stroke(joins);
    context.setLineDash([]);
  }

  #arrows(arrows) {
    const {context, layout} = this;
    const middleOf = (other) => layout.rowOf(other).top + layout.rowOf(other).height / 2;
    context.strokeStyle = context.fillStyle = theme.text;
    context.lineWidth = 1.5;
    for (const {from, to, at} of arrows) {
      const [x0, y0, x1, y1] = [this.#x(at), middleOf(from), this.#x(clamp(at, to.begin, endOf(to))), middleOf(to)];
      context.beginPath();
      context.moveTo(x0, y0);
      context.bezierCurveTo(x0 + 30, y0, x1 - 30, y1, x1, y1);
      context.stroke();
      context.fill(new Path2D(`M${x1} ${y1}l-7 -4v8z`));
    }
  }
}
