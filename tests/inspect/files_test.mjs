// The trace, and the files that WEFT_PROFILE asks for.
import assert from 'node:assert/strict';
import {readFileSync, symlinkSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {awkwardNames, folder, run, writeSample} from './samples.mjs';
import {readCheckedTrace} from './trace_check.mjs';

const namesOf = (events, phase, category) =>
    events.filter(({ph, cat}) => ph === phase && cat === category).map(({name}) => name);

test('a trace has frames, jobs, zones, sleeps, steals and dependencies', () => {
  const events = readCheckedTrace(writeSample('game').trace);
  assert.equal(namesOf(events, 'X', 'frame').length, 120);
  assert.equal(namesOf(events, 'X', 'job').filter((name) => name === 'animation').length, 120 * 12);
  assert.ok(namesOf(events, 'X', 'zone').includes('present'));
  assert.ok(namesOf(events, 'X', 'scheduler').includes('asleep'));
  assert.ok(namesOf(events, 'i', 'scheduler').includes('steal'));
  assert.equal(namesOf(events, 's', 'dependency').filter((name) => name === 'draw list').length, 120 * 3);
});

test('names stay text in a trace', () => {
  const events = readCheckedTrace(writeSample('names').trace);
  assert.deepEqual(namesOf(events, 'X', 'zone'), awkwardNames);
  assert.deepEqual(namesOf(events, 's', 'migration'), awkwardNames);
  assert.deepEqual(namesOf(events, 's', 'dependency'), awkwardNames.slice(1));
});

test('slices nest whatever was recorded', () => {
  for (let seed = 0; seed < 100; ++seed) readCheckedTrace(writeSample(`nonsense${seed}`).trace);
});

test('the check refuses slices that overlap', () => {
  const path = join(folder, 'overlap.json');
  const slices = [0, 1].map((ts) => ({ph: 'X', tid: 1, name: 'job', ts, dur: 2}));
  writeFileSync(path, JSON.stringify({traceEvents: [{ph: 'M', tid: 1, name: 'thread_name'}, ...slices]}));
  assert.throws(() => readCheckedTrace(path), /outlasts/);
});

test('an empty profile makes a valid trace', () => {
  assert.deepEqual(namesOf(readCheckedTrace(writeSample('empty').trace), 'X', 'frame'), ['frame 0']);
});

test('a path that ends in a slash gets the name profile', () => {
  assert.equal(run('names', `${folder}/`).status, 0);
  assert.ok(readFileSync(join(folder, 'profile.html')).equals(readFileSync(writeSample('names').report)));
});

test('a full disk is named, and the other file is still written', () => {
  symlinkSync('/dev/full', join(folder, 'full.json'));
  const {stderr} = run('names', join(folder, 'full'));
  assert.match(stderr, /cannot write the trace to .*full\.json: No space left.*\n.*wrote the report/);
});

test('a path that cannot be written is named, with the cause', () => {
  const {status, stderr} = run('names', join(folder, 'missing', 'out'));
  assert.equal(status, 1);
  assert.match(stderr, /cannot write the trace to .*out\.json: No such file/);
  assert.match(stderr, /cannot write the report to .*out\.html: No such file/);
});
