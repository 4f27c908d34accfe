// Where one frame's time went, counted as analysis.cpp counts the whole profile.

function measureFrame(frame) {
  const ofJob = profile.jobs.map(() => 0);
  const ofThread = profile.threads.map(() => 0);
  const add = (span, time) => {
    ofJob[jobOf(span).index] += time;
    if (!isOwnCode(span) && !isZone(span)) ofThread[span.thread] += time;
  };
  const stacks = profile.threads.map(() => []);
  for (const span of profile.spans) {
    if (span.begin >= endOf(frame)) break;
    const time = Math.min(endOf(span), endOf(frame)) - Math.max(span.begin, frame.begin);
    if (time <= 0) continue;
    add(span, time);
    if (isZone(span)) continue;
    const stack = stacks[span.thread];
    while (stack.length > 0 && endOf(stack.at(-1)) <= span.begin) stack.pop();
    if (stack.length > 0) add(stack.at(-1), -time);
    stack.push(span);
  }
  return {ofJob, ofThread};
}

// How much more than usual, as text; nothing unless it is at least 5% of the usual frame and 25% of itself.
function excessText(time, usual) {
  const excess = time - usual;
  return excess > profile.p50 / 20 && excess > usual / 4 ? `+${timeText(excess)}` : '';
}
