// Runs the programs that make reports, from the folder that $PROGRAMS names.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';

export const folder = mkdtempSync(join(tmpdir(), 'weft-samples-'));
process.on('exit', () => rmSync(folder, {recursive: true}));

// What the names of the sample "names" must read as.
export const awkwardNames = [
  'say "hi"', 'back\\slash\\', 'two\nlines\t\x01', '</script><b id=bold>', '<!--<script>', '物理',
  `bad ${'\uFFFD'.repeat(7)}`, '</pre>&amp;',
];

export const run = (sample, path) =>
    spawnSync(join(process.env.PROGRAMS, 'sample_profiles'), [sample, path], {encoding: 'utf8'});

const recordings = new Map();

// The report that WEFT_PROFILE gives of a real program.
export function record(program, ...values) {
  const path = join(folder, [program, ...values].join('-'));
  if (!recordings.has(path)) {
    recordings.set(path, spawnSync(join(process.env.PROGRAMS, program), values,
                                   {encoding: 'utf8', env: {...process.env, WEFT_PROFILE: path}}));
  }
  assert.equal(recordings.get(path).status, 0, recordings.get(path).stderr);
  return `${path}.html`;
}

export function writeSample(sample) {
  const path = join(folder, sample);
  const {status, stderr} = run(sample, path);
  assert.equal(status, 0, stderr);
  return {trace: `${path}.json`, report: `${path}.html`};
}
