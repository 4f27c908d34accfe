// Reads a trace strictly, and checks what viewers silently put up with.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';

const nanoseconds = (microseconds) => Math.round(microseconds * 1000);

function checkNesting(slices) {
  const openEnds = new Map();
  for (const {tid, ts, dur, name} of [...slices].sort((a, b) => a.ts - b.ts || b.dur - a.dur)) {
    if (!openEnds.has(tid)) openEnds.set(tid, []);
    const open = openEnds.get(tid);
    const end = nanoseconds(ts) + nanoseconds(dur);
    while (open.at(-1) <= nanoseconds(ts)) open.pop();
    assert.ok(dur >= 0 && end <= (open.at(-1) ?? end), `"${name}" at ${ts} outlasts the slice around it`);
    open.push(end);
  }
}

function checkFlows(events, slices) {
  const sliceStarts = new Set(slices.map(({tid, ts}) => `${tid} ${ts}`));
  const unfinished = new Map();
  for (const {ph, id, tid, ts} of events.filter(({ph}) => ph === 's' || ph === 'f')) {
    assert.ok(sliceStarts.has(`${tid} ${ts}`), `flow ${id} is not on a slice`);
    if (ph === 's') unfinished.set(id, ts);
    else assert.ok(unfinished.get(id) <= ts && unfinished.delete(id), `flow ${id} ends before it starts`);
  }
  assert.equal(unfinished.size, 0);
}

export function readCheckedTrace(path) {
  const events = JSON.parse(new TextDecoder('utf-8', {fatal: true}).decode(readFileSync(path))).traceEvents;
  const slices = events.filter(({ph}) => ph === 'X');
  const named = new Set(events.filter(({ph, name}) => ph === 'M' && name === 'thread_name').map(({tid}) => tid));
  assert.ok(slices.every(({tid}) => named.has(tid)), 'a thread has no name');
  checkNesting(slices);
  checkFlows(events, slices);
  return events;
}
