// A bar for each frame. Where frames outnumber pixels a bar stands for its slowest, so no hitch is lost.

const isHitch = (frame) => frame.length >= 1.5 * profile.p50;

class FrameChart {
  static height = 92;
  static left = 56;
  static right = 44;
  #bars = [];
  #barWidth = 1;

  constructor(canvas, onPick) {
    this.canvas = canvas;
    canvas.onclick = (event) => {
      const frame = this.#frameAt(event);
      if (frame) onPick(frame);
    };
    canvas.onpointermove = (event) => this.#hover(event);
    canvas.onpointerleave = hideTooltip;
  }

  paint(picked) {
    const {height, left} = FrameChart;
    const context = beginPainting(this.canvas, height);
    const width = Math.max(this.canvas.clientWidth - left - FrameChart.right, 1);
    const group = Math.ceil(profile.frames.length / width);
    this.#bars = [];
    for (let first = 0; first < profile.frames.length; first += group) {
      this.#bars.push(profile.frames.slice(first, first + group).reduce((a, b) => b.length > a.length ? b : a));
    }
    this.#barWidth = Math.min(width / this.#bars.length, 48);
    // One long frame, such as the first after loading, must not flatten the others.
    const top = Math.max(Math.min(profile.max, 3 * profile.p90), 1);
    const heightOf = (time) => Math.min(time / top, 1) * (height - 14);

    const step = roundStep(top / 4);
    for (let time = step; time <= top; time += step) {
      const y = Math.round(height - heightOf(time));
      context.fillStyle = theme.line;
      context.fillRect(left, y, width, 1);
      context.fillStyle = theme.muted;
      context.fillText(timeText(time, step), 0, y);
    }

    const drawnWidth = this.#barWidth - (this.#barWidth >= 4 ? 1.5 : 0);
    this.#bars.forEach((frame, bar) => {
      const x = left + bar * this.#barWidth;
      const isPicked = bar === Math.floor(picked.index / group);
      if (isPicked) {
        context.fillStyle = '#ffffff30';
        context.fillRect(x - 2, 0, drawnWidth + 4, height);
      }
      context.fillStyle = isHitch(frame) ? theme.alert : isPicked ? theme.accent : theme.frame;
      context.fillRect(x, height, drawnWidth, -Math.max(heightOf(frame.length), 1));
      context.fillStyle = theme.path;
      context.fillRect(x, height - heightOf(frame.critical), drawnWidth, 2);
      context.fillStyle = theme.text;
      if (frame.length > top) context.fill(new Path2D(`M${x + drawnWidth / 2} 3l4 7h-8z`));
    });

    for (const rate of [30, 60, 120].filter((each) => 1e9 / each <= top && 1e9 / each > top / 3)) {
      const y = Math.round(height - heightOf(1e9 / rate));
      context.fillStyle = '#ffffff50';
      context.fillRect(left, y, width, 1);
      context.fillStyle = theme.muted;
      context.fillText(`${rate} Hz`, left + width + 6, y);
    }
  }

  #frameAt(event) {
    return this.#bars[Math.floor((event.offsetX - FrameChart.left) / this.#barWidth)];
  }

  #hover(event) {
    const frame = this.#frameAt(event);
    if (!frame) return hideTooltip();
    showTooltip(event, `Frame ${frameNumber(frame)}`, [
      ['time', timeText(frame.length)],
      ['critical path', timeText(frame.critical)],
      ['work in jobs', timeText(frame.work)],
      ['outside jobs', timeText(frame.serial)],
      ['idle', frame.idle > 0 && timeText(frame.idle)],
      ['preempted', frame.preempted > 0 && timeText(frame.preempted)],
    ]);
  }
}
