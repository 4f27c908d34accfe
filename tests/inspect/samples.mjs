// Runs the sample_profiles program, from the folder that $PROGRAMS names.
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

export function writeSample(sample) {
  const path = join(folder, sample);
  const {status, stderr} = run(sample, path);
  assert.equal(status, 0, stderr);
  return {trace: `${path}.json`, report: `${path}.html`};
}
