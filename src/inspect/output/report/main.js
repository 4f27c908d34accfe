// Connects the parts, and opens on the slowest frame.

const frameChart = new FrameChart(byId('frames'), pickFrame);
const timeline = new Timeline(byId('lanes'), showFrame, (span) => showDetails(span, followLink));
const frameInput = byId('frame-number');
let pickedFrame;
let jobTable;
let cameFrom;  // The row or advice that led to the selected span.

function showFrame(frame) {
  pickedFrame = frame;
  showFrameFigures(frame);
  showCriticalPath(frame, showStep);
  showScaling(frame);
  frameInput.value = frameNumber(frame);
  byId('frame-rank').textContent = `No. ${numberText(frame.rank + 1)} of ${numberText(slowestFirst.length)} by time`;
  if (hasFrames) frameChart.paint(frame);
  timeline.setFrame(frame);
  jobTable?.show(jobTable.rows);
}

function pickFrame(frame) {
  if (!frame) return;
  showFrame(frame);
  timeline.select(undefined);
  timeline.fit(frame);
}

const pickByRank = (change) => pickFrame(slowestFirst[pickedFrame.rank + change]);

// The part of the span that lies in the frame.
function partIn(span, frame) {
  const begin = clamp(frame.begin, span.begin, endOf(span));
  return {begin, length: clamp(endOf(frame), begin, endOf(span)) - begin};
}

function followLink(span, frame = frameAt(span.begin)) {
  if (frame !== pickedFrame) pickFrame(frame);
  timeline.reveal(span, frame, partIn(span, frame));
}

function showSpan(span, frame = frameAt(span.begin)) {
  cameFrom = document.activeElement;
  pickFrame(frame);
  followLink(span, frame);
}

// Where frames overlap, the step may lie in an earlier one.
function showStep(step) {
  cameFrom = document.activeElement;
  timeline.fit(pickedFrame);
  timeline.reveal(profile.spans[step.span], pickedFrame, step);
}

function goBack() {
  timeline.select(undefined);
  cameFrom?.focus();
  cameFrom = undefined;
}

const keyActions = new Map(Object.entries({
  arrowleft: () => pickFrame(profile.frames[pickedFrame.index - 1]),
  arrowright: () => pickFrame(profile.frames[pickedFrame.index + 1]),
  n: ({shiftKey}) => pickByRank(shiftKey ? -1 : 1),
  w: () => timeline.zoom(1 / 1.5),
  s: () => timeline.zoom(1.5),
  a: () => timeline.pan(-0.15),
  d: () => timeline.pan(0.15),
  f: () => timeline.fit(pickedFrame),
  escape: goBack,
}));

addEventListener('keydown', (event) => {
  const isTaken = event.target.closest(event.key.startsWith('Arrow') ? 'input, .table, .list' : 'input');
  if (!isTaken && !hasModifier(event) && !event.defaultPrevented) keyActions.get(event.key.toLowerCase())?.(event);
});
addEventListener('resize', () => showFrame(pickedFrame));
Object.assign(frameInput, {min: frameNumber(profile.frames[0]), max: frameNumber(profile.frames.at(-1))});
frameInput.onchange = () => {
  if (frameInput.reportValidity()) pickFrame(profile.frames[frameInput.valueAsNumber - profile.droppedFrames]);
};
byId('slowest').onclick = () => pickFrame(slowestFirst[0]);
byId('slower').onclick = () => pickByRank(-1);
byId('next-slowest').onclick = () => pickByRank(1);
byId('fit-frame').onclick = () => timeline.fit(pickedFrame);
byId('fit-all').onclick = () => timeline.fit(profile);

showOverview();
showAdvice(showSpan);
pickFrame(slowestFirst[0]);
jobTable = showTables(showSpan, () => pickedFrame);
