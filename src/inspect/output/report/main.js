// Connects the parts, and opens on the slowest frame.

const frameChart = new FrameChart(byId('frames'), pickFrame);
const timeline = new Timeline(byId('timeline'), showFrame);
let pickedFrame;
let jobTable;

function showFrame(frame) {
  pickedFrame = frame;
  frame.times ??= measureFrame(frame);
  byId('frame-title').textContent = `Frame ${frameNumber(frame)}`;
  byId('frame-figures').textContent =
      `${timeText(frame.length)} · work ${timeText(frame.work)} · critical path ${timeText(frame.critical)}`;
  showCriticalPath(frame, (span) => timeline.select(span));
  byId('frame-excess').textContent = excessText(frame.length, profile.p50);
  if (hasFrames) frameChart.paint(frame);
  timeline.setFrame(frame);
  jobTable?.show(jobTable.rows);
}

function pickFrame(frame) {
  if (!frame) return;
  showFrame(frame);
  timeline.fit(frame);
}

function showLongestSpan(name) {
  const span = profile.spans.filter((other) => other.name === name).reduce((a, b) => b.length > a.length ? b : a);
  pickFrame(profile.frames[firstEndingAfter(profile.frames, span.begin)] ?? profile.frames.at(-1));
  if (span.length < pickedFrame.length / 200) {
    timeline.fit({begin: span.begin - span.length * 20, length: span.length * 41});
  }
  timeline.select(span);
  byId('timeline').scrollIntoView({block: 'nearest'});
}

const keyActions = new Map(Object.entries({
  arrowleft: () => pickFrame(profile.frames[pickedFrame.index - 1]),
  arrowright: () => pickFrame(profile.frames[pickedFrame.index + 1]),
  w: () => timeline.zoom(1 / 1.5),
  s: () => timeline.zoom(1.5),
  a: () => timeline.pan(-0.15),
  d: () => timeline.pan(0.15),
  f: () => timeline.fit(pickedFrame),
  escape: () => timeline.select(undefined),
}));

addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId('filter')) return;
  keyActions.get(event.key.toLowerCase())?.();
});
addEventListener('resize', () => showFrame(pickedFrame));
byId('fit-frame').onclick = () => timeline.fit(pickedFrame);
byId('fit-all').onclick = () => timeline.fit(profile);

showOverview();
showAdvice(showLongestSpan);
showScaling();
pickFrame(profile.frames[profile.slowestFrame]);
jobTable = showTables(showLongestSpan, () => pickedFrame);
