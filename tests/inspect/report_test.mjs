// Reports of made-up recordings, whose figures are known exactly, and which may be huge or senseless.
import assert from 'node:assert/strict';

import {browser, click, follow, hoverOver, nanoseconds, pixels, rowsOf, testReport, text} from './report_page.mjs';
import {awkwardNames, writeSample} from './samples.mjs';

const sample = (name) => () => writeSample(name).report;
const view = () => browser.evaluate(() => {
  const {begin, length} = document.getElementById('view-range').dataset;
  return {begin: Number(begin), length: Number(length)};
});

testReport('it opens on the slowest frame, with its critical path and the advice', sample('game'), async () => {
  assert.equal(await text('#frame-title'), 'Frame 41');
  assert.match(await text('#path'), /narrowphase.*solve islands.*sort draws/);
  assert.match(await text('#advice'), /"solve islands" runs for/);
  assert.match(await text('#advice'), /"draw list" serialises/);
  assert.match(await text('#scaling'), /64 cores/);
});

testReport('it says what made the frame slower than usual', sample('game'), async () => {
  const rowsWithExcess = () => browser.evaluate(
      () => [...document.querySelectorAll('#jobs tr:has(.excess:not(:empty))')].map((row) => row.cells[0].textContent));
  assert.deepEqual(await rowsWithExcess(), ['solve islands', 'velocity iterations']);
  await browser.press('ArrowRight');
  assert.deepEqual(await rowsWithExcess(), []);
});

testReport('it shows where the OS took a core away', sample('game'), async () => {
  assert.match(await text('#frame-figures'), /preempted 1\.00 ms/);
  const {job, 'own time of run': own} = await follow((await rowsOf('#jobs')).find(({name}) => name === 'solve islands'));
  assert.equal(Math.round((nanoseconds(job) - nanoseconds(own)) / 1e4), 100);
  assert.ok(await browser.evaluate(() => document.getElementById('preempted-key').checkVisibility()));
});

testReport('a click or an arrow key picks a frame', sample('game'), async () => {
  const before = await pixels();
  await browser.click(await browser.pointIn('#frames', 0.964));
  assert.equal(await text('#frame-title'), 'Frame 119');
  assert.notEqual(await pixels(), before);
  await browser.press('ArrowRight');
  await browser.press('ArrowLeft');
  assert.equal(await text('#frame-title'), 'Frame 118');
});

testReport('hovering describes a span, which stays under the pointer while zooming', sample('game'), async () => {
  const point = await hoverOver('solve islands', 0.5);
  assert.match(await text('#tooltip'), /critical path.*after.*narrowphase ×8/);
  const [fitted, before] = [await view(), await pixels()];
  await browser.mouse('mouseWheel', {...point, deltaX: 0, deltaY: -720});
  assert.equal(Math.round(fitted.length / (await view()).length), 8);
  assert.notEqual(await pixels(), before);
  await browser.mouse('mouseMoved', {...point, x: point.x + 1});
  assert.equal(await text('#tooltip:not([hidden]) strong'), 'solve islands');
  await browser.press('f');
  assert.deepEqual(await view(), fitted);
});

testReport('dragging pans, and a click selects', sample('game'), async () => {
  const point = await hoverOver('solve islands', 0.5);
  const [fitted, before] = [await view(), await pixels()];
  await browser.click(point);
  assert.notEqual(await pixels(), before);
  await browser.drag(point, {...point, x: point.x - 300});
  assert.ok((await view()).begin > fitted.begin);
  assert.equal((await view()).length, fitted.length);
});

testReport('the table sorts, and a row leads to its longest run', sample('game'), async () => {
  const first = async () => (await browser.texts('#jobs td'))[0];
  assert.equal(await first(), 'animation');
  await click('#jobs th:nth-child(6)');
  assert.equal(await first(), 'solve islands');
  await browser.click(await browser.pointIn('#jobs th'));
  await browser.click(await browser.pointIn('#jobs th'));
  assert.equal(await first(), 'velocity iterations');
  await click('#next-slowest');
  await click('#jobs td');
  assert.equal(await text('#frame-title'), 'Frame 41');
});

testReport('names stay text', sample('names'), async () => {
  assert.deepEqual(new Set(await browser.texts('#jobs td:first-child')), new Set(awkwardNames));
  assert.deepEqual(await browser.texts('#bold'), []);
  await hoverOver('</script><b id=bold>', 0.45);
});

// CPU time, because the clock would also count whatever else the machine is doing.
for (const [name, shape] of [['large', 'one frame'], ['long', '5,000 frames']]) {
  testReport(`200,000 spans in ${shape} open in under 3 s`, sample(name), async ({elapsed, cpu}, context) => {
    context.diagnostic(`${Math.round(elapsed)} ms by the clock, ${Math.round(cpu)} ms of CPU time`);
    assert.match(await text('#overview'), /2\d\d,\d\d\d spans/);
    assert.ok(cpu > 0 && cpu < 3000, `${cpu} ms`);
  });
}

testReport('200,000 spans can be zoomed down to one', sample('large'), async () => {
  assert.match(await text('#advice'), /"particle" is too small/);
  const point = await hoverOver('particle', 0.5);
  await browser.mouse('mouseWheel', {...point, deltaX: 0, deltaY: -2400});
  assert.ok((await view()).length < 100_000);
  await hoverOver('particle', 0.5);
});

testReport('an empty profile opens', sample('empty'), async () => {
  assert.match(await text('#overview'), /0 spans/);
  await browser.click(await browser.pointIn('#fit-all'));
});

testReport('lanes are compact on 32 threads', sample('wide'), async () => {
  assert.equal((await browser.texts('#threads tbody tr')).length, 32);
  assert.ok(await browser.evaluate(() => document.getElementById('lanes').scrollHeight <= 32 * 32));
});

for (const seed of [1, 2, 3]) {
  testReport(`nonsense ${seed} opens`, sample(`nonsense${seed}`), async () => {
    await browser.click(await browser.pointIn('#jobs td'));
    assert.match(await text('#frame-title'), /^Frame \d$/);
  });
}
