// Where spans go: a lane for each thread, and in it a row for each depth. A row's spans never overlap.

class TimelineLayout {
  static rulerHeight = 22;
  static left = 0;  // The width of the threads' names.
  static mostRows = 40;

  constructor() {
    this.lanes = profile.threads.map(
        (thread) => ({thread, own: null, nested: [], sleeps: [], steals: [], pauses: []}));
    for (const span of profile.spans) {
      const lane = this.lanes[span.thread];
      if (isOwnCode(span)) (lane.own ??= {spans: []}).spans.push(span);
      else if (span.depth < TimelineLayout.mostRows) (lane.nested[span.depth] ??= {spans: []}).spans.push(span);
    }
    for (const sleep of profile.sleeps) this.lanes[sleep.thread].sleeps.push(sleep);
    for (const steal of profile.steals) this.lanes[steal.thread].steals.push(steal);
    for (const pause of profile.pauses) this.lanes[pause.thread].pauses.push(pause);

    // With many threads, lanes shrink so that more of the machine stays in view.
    this.compact = this.lanes.length > 12;
    const tallest = this.compact ? 14 : this.lanes.length > 6 ? 19 : 25;
    let y = TimelineLayout.rulerHeight;
    for (const lane of this.lanes) {
      lane.top = y;
      y += this.compact ? 2 : 6;
      if (lane.own) {
        Object.assign(lane.own, {top: y, height: 7});
        y += 10;
      }
      const height = clamp(Math.floor(tallest * 5 / lane.nested.length), 4, tallest);
      lane.firstRow = {top: y, height: tallest - 1};
      for (const row of lane.nested) {
        Object.assign(row, {top: y, height: height - 1});
        y += height;
      }
      y = lane.bottom = Math.max(y, lane.firstRow.top + tallest) + (this.compact ? 1 : 5);
    }
    this.height = y;
    this.rows = this.lanes.flatMap((lane) => lane.own ? [lane.own, ...lane.nested] : lane.nested);
  }

  // Long names get room, but no more than a third of the width.
  static fitNames(width) {
    const longest = Math.max(...profile.threads.map((thread) => nameOf(thread).length));
    TimelineLayout.left = Math.round(clamp(48 + 6.8 * longest, 80, width / 3));
  }

  // The next span in its row, or the nearest in time in the next row that has one in `view`.
  neighbourOf(span, across, down, view) {
    const row = this.rowOf(span);
    if (across) return row.spans[row.spans.indexOf(span) + across];
    const middle = (Math.max(span.begin, view.begin) + Math.min(endOf(span), endOf(view))) / 2;
    return this.nearestSpan(middle, view, this.rows.indexOf(row) + down, down);
  }

  nearestSpan(time, view, firstRow = 0, step = 1) {
    const distance = (span) => Math.max(span.begin - time, time - endOf(span));
    for (let row = firstRow; this.rows[row]; row += step) {
      const {spans} = this.rows[row];
      const index = firstEndingAfter(spans, time);
      const near = [spans[index - 1], spans[index]].filter((span) => span && overlap(span, view));
      if (near.length > 0) return near.reduce((a, b) => distance(b) <= distance(a) ? b : a);
    }
    return undefined;
  }

  rowOf(span) {
    const lane = this.lanes[span.thread];
    return isOwnCode(span) ? lane.own : lane.nested[Math.min(span.depth, lane.nested.length - 1)];
  }

  // The span at this time and height, or one within `slack` of it.
  spanAt(time, y, slack) {
    const row = this.rows.find(({top, height}) => y >= top && y <= top + height);
    if (!row) return undefined;
    const exact = row.spans[firstEndingAfter(row.spans, time)];
    if (exact?.begin <= time) return exact;
    const near = row.spans[firstEndingAfter(row.spans, time - slack)];
    return near?.begin <= time + slack ? near : undefined;
  }
}
