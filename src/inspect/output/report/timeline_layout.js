// Where spans go: a lane for each thread, and in it a row for each depth. A row's spans never overlap.

class TimelineLayout {
  static rulerHeight = 22;
  static left = 124;
  static mostRows = 40;

  constructor() {
    this.lanes = profile.threads.map((thread) => ({thread, own: null, nested: [], sleeps: [], steals: []}));
    for (const span of profile.spans) {
      const lane = this.lanes[span.thread];
      if (isOwnCode(span)) (lane.own ??= {spans: []}).spans.push(span);
      else if (span.depth < TimelineLayout.mostRows) (lane.nested[span.depth] ??= {spans: []}).spans.push(span);
    }
    for (const sleep of profile.sleeps) this.lanes[sleep.thread].sleeps.push(sleep);
    for (const steal of profile.steals) this.lanes[steal.thread].steals.push(steal);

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
