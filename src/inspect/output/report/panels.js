// The parts of the page that are text: figures, advice, bars and tables.

function showOverview() {
  const {frames, threads, droppedFrames, droppedEvents} = profile;
  const spans = profile.spans.filter((span) => !isOwnCode(span));
  const facts = [`${countText(frames.length, 'frame')} in ${timeText(profile.length)}`,
                 countText(threads.length, 'thread'), countText(spans.length, 'span')];
  if (droppedFrames > 0 || droppedEvents > 0) {
    facts.push(`dropped: the oldest ${countText(droppedFrames, 'frame')}, ${countText(droppedEvents, 'event')}`);
  }
  if (!hasFrames) facts.push('call Profiler::mark_frame() to compare frames');
  byId('frame-chart').hidden = !hasFrames;
  byId('overview').textContent = facts.join(' · ');

  const work = sum(frames, 'work');
  const figures = [
    ...hasFrames ? ['p50', 'p90', 'p99', 'max'].map((key) => [`frame ${key}`, timeText(profile[key])]) : [],
    [hasFrames ? 'work per frame' : 'work', timeText(perFrame(work))],
    ['critical path', timeText(perFrame(sum(frames, 'critical')))],
    ['utilisation', shareText(work, profile.length * profile.cores)],
  ];
  byId('figures').append(...figures.map(
      ([label, text]) => element('div', {}, element('dt', {}, label), element('dd', {}, text))));
}

function showAdvice(onName) {
  const items = profile.advice.map(({topic, subject, text}) => element(
      'li', {className: 'clickable', onclick: () => onName(subject)}, element('span', {className: 'tag'}, topic),
      text));
  byId('advice').append(...items.length > 0 ? items : [element('li', {className: 'note'}, 'Nothing stands out.')]);
}

const excessTag = (time, usual) => element('span', {className: 'excess'}, excessText(time, usual));

function bar(label, time, longest, colour, ...more) {
  const fill = element('div', {className: 'fill', style: `width: ${shareText(time, longest)}; background: ${colour}`});
  return element('div', {className: 'bar'}, label, fill, element('span', {}, timeText(time)), ...more);
}

function showScaling() {
  const longest = Math.max(profile.length, ...profile.scaling.map(({total}) => total));
  const line = (label, total, colour) => bar(element('span', {}, label), perFrame(total), perFrame(longest), colour);
  byId('scaling').append(line(`measured on ${profile.cores}`, profile.length, theme.own),
                         ...profile.scaling.map(({cores, total}) => line(`${cores} cores`, total, theme.accent)));
}

// A line for each name, in the order that the path first reaches it.
function showCriticalPath(frame, onSpan) {
  const byJob = new Map();
  for (const step of frame.path) {
    const span = profile.spans[step.span];
    if (!byJob.has(jobOf(span))) byJob.set(jobOf(span), {time: 0, longest: step});
    const entry = byJob.get(jobOf(span));
    entry.time += step.time;
    if (step.time > entry.longest.time) entry.longest = step;
  }
  const entries = [...byJob.values()].filter(({time}) => time > frame.critical / 500);
  const most = Math.max(...entries.map(({time}) => time));
  const lines = entries.map(({time, longest}) => {
    const span = profile.spans[longest.span];
    const line = bar(swatchedName(span), time, most, theme.path, excessTag(time, perFrame(jobOf(span).critical)));
    return Object.assign(line, {className: 'bar clickable', onclick: () => onSpan(span)});
  });
  const rest = frame.critical - sum(entries, 'time');
  if (rest > frame.critical / 100) {
    const label = element('span', {className: 'note'}, 'waits and short steps');
    lines.push(bar(label, rest, Math.max(most, rest), theme.own));
  }
  byId('path').replaceChildren(...lines);
}

// Returns the table of jobs, which has a column for the picked frame.
function showTables(onName, pickedFrame) {
  const text = (title, value, cell) => ({title, value, cell, text: true});
  const figure = (title, key, format) => ({title, value: (row) => row[key], cell: (row) => format(row[key])});
  const frameTime = (total) => total > 0 ? timeText(perFrame(total)) : '';
  const share = (total) => shareText(total, profile.length);

  const inFrame = (job) => pickedFrame().times.ofJob[job.index];
  const thisFrame = {
    title: 'this frame',
    value: inFrame,
    cell: (job) => element('span', {}, excessTag(inFrame(job), perFrame(job.total)), ' ',
                           inFrame(job) > 0 ? timeText(inFrame(job)) : ''),
  };
  const meanQueued = (job) => job.queued / job.count;

  const jobs = new SortableTable(byId('jobs'), profile.jobs, [
    text('name', nameOf, swatchedName),
    text('kind', kindOf),
    figure('runs', 'count', numberText),
    figure('time / frame', 'total', frameTime),
    ...hasFrames ? [thisFrame] : [],
    figure('median', 'median', timeText),
    figure('longest', 'longest', timeText),
    figure('waiting / frame', 'waiting', frameTime),
    {title: 'queued / run', value: meanQueued, cell: (job) => job.queued > 0 ? timeText(meanQueued(job)) : ''},
    figure('critical / frame', 'critical', frameTime),
  ], 3, (job) => onName(job.name));
  byId('filter').oninput = ({target}) => {
    jobs.show(profile.jobs.filter((job) => nameOf(job).toLowerCase().includes(target.value.toLowerCase())));
  };

  new SortableTable(byId('waits'), profile.waits, [
    text('reason', (wait) => waitText(wait.reason, wait.object)),
    text('most of all in', (wait) => profile.names[wait.waiter]),
    figure('waits', 'count', numberText),
    figure('time / frame', 'total', frameTime),
  ], 3, (wait) => onName(wait.waiter));

  new SortableTable(byId('threads'), profile.threads, [
    text('thread', nameOf),
    figure('busy', 'busy', share),
    figure('asleep', 'asleep', share),
    figure('steals', 'steals', numberText),
    figure('parks', 'parks', numberText),
  ], 0);
  return jobs;
}
