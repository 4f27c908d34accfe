// The parts of the page that are text: figures, advice, bars and tables.

function showOverview() {
  const {frames, threads, droppedFrames, droppedEvents} = profile;
  const spans = profile.spans.filter((span) => !isOwnCode(span));
  const facts = [`${countText(frames.length, 'frame')} in ${timeText(profile.length)}`,
                 countText(threads.length, 'thread'), countText(spans.length, 'span')];
  if (profile.isExcerpt) {
    facts.push('the frames around one that went over its budget');
  } else if (droppedFrames > 0 || droppedEvents > 0) {
    facts.push(`dropped: the oldest ${countText(droppedFrames, 'frame')}, ${countText(droppedEvents, 'event')}`);
  }
  if (!hasFrames) facts.push('call Profiler::mark_frame() to compare frames');
  byId('frame-chart').hidden = !hasFrames;
  byId('idle-key').hidden = !spans.some(isIdle);
  byId('preempted-key').hidden = profile.pauses.length === 0;
  byId('overview').textContent = facts.join(' · ');

  const work = sum(frames, 'work');
  const figures = [
    ...hasFrames ? ['p50', 'p90', 'p99', 'max'].map((key) => [`frame ${key}`, timeText(profile[key])]) : [],
    [hasFrames ? 'mean work' : 'work', timeText(perFrame(work))],
    [hasFrames ? 'mean critical path' : 'critical path', timeText(perFrame(sum(frames, 'critical')))],
    ['utilisation', shareText(work, profile.length * profile.cores)],
  ];
  byId('figures').append(...figures.map(
      ([label, text]) => element('div', {}, element('dt', {}, label), element('dd', {}, text))));
}

function showAdvice(onSpan) {
  const items = profile.advice.map(({topic, span, text}) => item(
      {onclick: () => span >= 0 && onSpan(profile.spans[span])}, element('span', {className: 'tag'}, topic), text));
  fillList(byId('advice'), ...items.length > 0 ? items : [element('p', {className: 'note'}, 'Nothing stands out.')]);
}

function showFrameFigures(frame) {
  const parts = ['work', 'critical', 'idle', 'preempted'].filter((key) => frame[key] > 0).map(
      (key) => `${key === 'critical' ? 'critical path' : key} ${timeText(frame[key])}`);
  const excess = excessText(frame.length, profile.p50);
  byId('frame-title').textContent = `Frame ${frameNumber(frame)}`;
  byId('frame-figures').textContent = [timeText(frame.length), ...parts].join(' · ');
  byId('frame-excess').textContent = excess && `${excess} over the median`;
}

const excessTag = (time, usual) => element('span', {className: 'excess'}, excessText(time, usual));

// The critical path and the simulated times lie side by side, so a full bar is the same time in both.
function barCells(frame, label, time, colour, last) {
  const full = Math.max(frame.length, frame.critical, simulatedTime(frame, profile.machines[0]), 1);
  const fill = element('div', {className: 'fill', style: `width: ${100 * time / full}%; background: ${colour}`});
  return [label, fill, element('span', {}, timeText(time)), last];
}

const bar = (...cells) => element('div', {className: 'bar'}, ...cells);
const barTitles = (last) => bar(...['', '', ...hasFrames ? ['this frame', last] : []].map(note));

function showScaling(frame) {
  const line = (label, time, total, colour) => bar(...barCells(
      frame, element('span', {}, label), time, colour, note(hasFrames ? timeText(perFrame(total)) : '')));
  byId('scaling-title').textContent = `Frame ${frameNumber(frame)} on more cores`;
  byId('scaling').replaceChildren(
      barTitles('mean frame'),
      line(`measured, ${countText(profile.cores, 'thread')}`, frame.length, profile.length, theme.own),
      ...profile.machines.map(
          (machine) => line(`${machine.cores} cores`, simulatedTime(frame, machine), machine.total, theme.accent)));
}

// A line for each job, in the order that the path first reaches it. It leads to the job's longest step.
function showCriticalPath(frame, onStep) {
  const longestSteps = new Map();
  for (const step of frame.path) {
    const job = jobOf(profile.spans[step.span]);
    if (!(longestSteps.get(job)?.time >= step.time)) longestSteps.set(job, step);
  }
  let rest = frame.critical;
  const lines = [];
  for (const [job, step] of longestSteps) {
    const {critical: time, time: inFrame} = shareOf(frame, job);
    if (time <= frame.critical / 500) continue;
    rest -= time;
    // Where only part of the job's time is on the path, so is that part of its excess.
    const usual = inFrame > 0 ? time * usualTime(job) / inFrame : time;
    const label = element('span', {}, swatchedName(job), ' ', note(isOwnCode(job) ? '' : kindOf(job)));
    lines.push(item({className: 'item bar', onclick: () => onStep(step)},
                    ...barCells(frame, label, time, theme.path, excessTag(time, usual))));
  }
  if (rest > frame.critical / 100) {
    lines.push(bar(...barCells(frame, note('waits and short steps'), rest, theme.own, '')));
  }
  byId('path-title').textContent = `Critical path of frame ${frameNumber(frame)}`;
  fillList(byId('path'), barTitles('over median'), ...lines);
}

// As the page shows it, where any run of white space is one blank.
const searchable = (text) => text.replace(/\s+/g, ' ').trim().toLowerCase();

// Returns the table of jobs, which has columns for the picked frame.
function showTables(onSpan, pickedFrame) {
  const text = (title, value, cell) => ({title, value, cell, text: true});
  const column = (title, value, format) => ({title, value, cell: (row) => format(value(row))});
  const figure = (title, key, format) => column(title, (row) => row[key], format);
  const someTime = (time) => time > 0 ? timeText(time) : '';
  const frameTime = (total) => someTime(perFrame(total));
  const share = (total) => shareText(total, profile.length);
  const each = (title) => hasFrames ? `${title} / frame` : title;

  const inFrame = (job) => shareOf(pickedFrame(), job).time;
  const jobs = new SortableTable(byId('jobs'), profile.jobs, [
    text('name', labelOf, swatchedName),
    text('kind', (job) => kindText(profile.spans[job.span])),
    figure('runs', 'count', numberText),
    figure(hasFrames ? 'mean / frame' : 'time', 'total', frameTime),
    ...hasFrames ? [
      column('median / frame', usualTime, someTime),
      column('this frame', inFrame, someTime),
      {title: 'over median', value: (job) => inFrame(job) - usualTime(job),
       cell: (job) => isIdle(profile.spans[job.span]) ? '' : excessTag(inFrame(job), usualTime(job))},
    ] : [],
    figure('median run', 'median', timeText),
    figure('longest run', 'longest', timeText),
    figure(each('waiting'), 'waiting', frameTime),
    column('queued / run', (job) => job.queued / job.count, someTime),
    figure(each('critical'), 'critical', frameTime),
  ], 3, (job) => onSpan(profile.spans[job.span], profile.frames[job.frame]));
  byId('filter').oninput = ({target}) => {
    jobs.show(profile.jobs.filter((job) => searchable(labelOf(job)).includes(searchable(target.value))));
  };

  new SortableTable(byId('waits'), profile.waits, [
    text('reason', (wait) => waitText(wait.reason, wait.object)),
    text('most of all in', (wait) => profile.names[wait.waiter]),
    figure('waits', 'count', numberText),
    figure(each('time'), 'total', frameTime),
  ], 3, (wait) => onSpan(profile.spans[wait.span]));

  new SortableTable(byId('threads'), profile.threads, [
    text('thread', nameOf),
    figure('busy', 'busy', share),
    figure('asleep', 'asleep', share),
    ...profile.pauses.length > 0 ? [figure('preempted', 'preempted', share)] : [],
    figure('steals', 'steals', numberText),
    figure('parks', 'parks', numberText),
  ], 0);
  return jobs;
}
