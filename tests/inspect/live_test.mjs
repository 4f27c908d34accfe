// WEFT_PROFILE, on a program that really runs jobs.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {readFileSync} from 'node:fs';
import {join, resolve} from 'node:path';
import {test} from 'node:test';
import {fileURLToPath} from 'node:url';

import {folder} from './samples.mjs';
import {readCheckedTrace} from './trace_check.mjs';

const program = join(process.env.PROGRAMS, 'unchanged_program');

// Checks that the program did all its work, and returns its stderr.
function profile(path, names) {
  const {status, stdout, stderr} =
      spawnSync(program, names, {encoding: 'utf8', env: {...process.env, WEFT_PROFILE: path}});
  assert.equal(status, 0, stderr);
  assert.equal(Number(stdout), 3 * names.length);
  return stderr;
}

const slices = (path, category) =>
    readCheckedTrace(`${path}.json`).filter(({ph, cat}) => ph === 'X' && cat === category);

test('an unchanged program writes a trace that nests, and its names stay text', () => {
  const names = ['say "hi"', 'back\\slash\\', 'two\nlines', '</script><b id=bold>', '物理'];
  const path = join(folder, 'live');
  assert.ok(profile(path, names).includes(`${path}.html`));
  for (const category of ['job', 'zone', 'loop piece']) {
    assert.deepEqual(new Set(slices(path, category).map(({name}) => name)), new Set(names));
  }
  assert.equal(slices(path, 'frame').length, 1);
  assert.ok(!readFileSync(`${path}.html`, 'utf8').includes('<b id=bold>'));
});

test('it takes its frames from the Profiler of the program', () => {
  const path = join(folder, 'framed');
  profile(path, ['--frames']);
  assert.equal(slices(path, 'frame').length, 3);
});

test('a path that cannot be written is reported, and the work is unharmed', () => {
  const path = join(folder, 'no', 'such', 'folder');
  assert.match(profile(path, ['job']), /no\/such\/folder\.json.*No such file or directory/);
});

test('an empty value is as good as none', () => assert.equal(profile('', ['job']), ''));

test('the report has its page, and the program holds no path of the build', () => {
  const path = join(folder, 'whole');
  profile(path, ['job']);
  assert.match(readFileSync(`${path}.html`, 'utf8'), /^<!DOCTYPE html>[^]*<canvas/);
  // Its own source is named, as the place of its unnamed jobs.
  const ownSource = fileURLToPath(new URL('unchanged_program.cpp', import.meta.url));
  const binary = readFileSync(program, 'utf8').replaceAll(ownSource, '');
  for (const place of [resolve(process.env.PROGRAMS, '..'), fileURLToPath(new URL('../..', import.meta.url))]) {
    assert.ok(!binary.includes(place), place);
  }
});
