// Runs the sample_profiles programs, from the folder that $PROGRAMS names.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';

export const withoutPage = join(process.env.PROGRAMS, 'sample_profiles');
export const withPage = join(process.env.PROGRAMS, 'sample_profiles_with_page');

export const folder = mkdtempSync(join(tmpdir(), 'weft-samples-'));
process.on('exit', () => rmSync(folder, {recursive: true}));

// What the names of the sample "names" must read as.
export const awkwardNames = [
  'say "hi"', 'back\\slash\\', 'two\nlines\t\x01', '</script><b id=bold>', '<!--<script>', '物理',
  `bad ${'\uFFFD'.repeat(7)}`, '</pre>&amp;',
];

export function run(program, sample, path, environment = {}) {
  return spawnSync(program, [sample, path], {encoding: 'utf8', env: {...process.env, ...environment}});
}

// What a program writes that can find no page.
export function writeTextOnlySample(sample) {
  const path = join(folder, `${sample}-text-only`);
  const {stderr} = run(withoutPage, sample, path, {WEFT_REPORT_PAGE: join(folder, 'missing')});
  return {trace: `${path}.json`, report: `${path}.html`, stderr};
}

export function writeSample(sample) {
  const path = join(folder, sample);
  const {status, stderr} = run(withPage, sample, path);
  assert.equal(status, 0, stderr);
  return {trace: `${path}.json`, report: `${path}.html`};
}
