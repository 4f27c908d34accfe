// Reports of real programs. Their times vary with the machine, so each figure is checked against another on the page.
import assert from 'node:assert/strict';

import {
  browser, click, factsIn, follow, frameNumber, linesOf, nanoseconds, rowsOf, selectedPoint, testReport, text,
} from './report_page.mjs';
import {record} from './samples.mjs';

const game = () => record('recorded_game');
const wide = () => record('recorded_game', 'wide');
const long = () => record('recorded_game', 'long');
const programs = Object.entries({
  game, ...Object.fromEntries(['frame', 'handles', 'streaming'].map((name) => [name, () => record(name, '--quick')])),
});

const rowNamed = async (name) => (await rowsOf('#jobs')).find((row) => row.name === name);
const lineWith = async (list, words) => (await linesOf(list)).find((line) => line.text.includes(words));
const focused = (selector) => browser.evaluate((all) => document.activeElement.matches(all), selector);

// Times are shown with three digits.
function assertClose(actual, expected, size = expected) {
  assert.ok(Math.abs(actual - expected) <= 0.011 * size + 1, `${actual} is not ${expected}`);
}

async function goToFrame(number) {
  await browser.type('#frame-number', String(number));
  await browser.press('Enter');
}

async function tabTo(selector) {
  for (let presses = 0; !await focused(selector); ++presses) {
    assert.ok(presses < 40, `Tab does not reach ${selector}`);
    await browser.press('Tab');
  }
}

for (const [program, report] of programs) {
  testReport(`${program}: a row of Jobs leads to the run with its longest time`, report, async () => {
    const rows = (await rowsOf('#jobs')).slice(0, 20);
    assert.ok(rows.length >= 5);
    for (const row of rows) {
      const facts = await follow(row);
      assert.equal(facts.name, row.name);
      if (row.kind === 'thread') {
        // Threads that share a name add up in a frame.
        const now = await rowNamed(row.name);
        const [inFrame, longest] = [now['this frame'] ?? now.time, row['longest run']].map(nanoseconds);
        const isAlone = (await rowsOf('#threads')).filter(({thread}) => thread === facts.thread).length === 1;
        assert.ok(isAlone ? inFrame === longest : inFrame >= longest, `${row.name}: ${inFrame}, ${longest}`);
      } else {
        assert.ok(row.kind in facts, `${row.name} is no ${row.kind}`);
        assert.equal(facts['own time of run'].split(';')[0], row['longest run']);
      }
    }
  });

  testReport(`${program}: each row of Waits leads to a run that waited for that`, report, async () => {
    const rows = await rowsOf('#waits');
    assert.ok(rows.length > 0 || program !== 'game');
    for (const row of rows) {
      const facts = await follow(row);
      assert.equal(facts['waits for'], row.reason);
      assert.equal(facts.name.replace(', outside jobs', ''), row['most of all in']);
    }
  });
}

testReport('each name that the table shows can be filtered by', game, async () => {
  const names = (await rowsOf('#jobs')).map(({name}) => name);
  assert.ok(names.includes('cull and sort') && names.includes('game and render thread, outside jobs'));
  for (const name of names) {
    await browser.type('#filter', name);
    assert.ok(await rowNamed(name), name);
  }
  await browser.type('#filter', 'no such job');
  assert.deepEqual(await rowsOf('#jobs'), []);
});

testReport('the outline is around the span that the details describe', game, async () => {
  const details = await follow(await rowNamed('solve'));
  await browser.mouse('mouseMoved', await selectedPoint());
  const {after, ...tooltip} = await factsIn('#tooltip');
  assert.deepEqual(tooltip, details);
  assert.match(after, /broadphase \(on “contacts”\)/);
});

testReport('a thread shows under its name, and an idle zone as idle', game, async () => {
  assert.ok((await rowsOf('#threads')).some(({thread}) => thread === 'game and render thread'));
  const facts = await follow(await rowNamed('vsync'));
  assert.equal(facts.thread, 'game and render thread');
  assert.ok((await text('#frame-figures')).includes(`idle ${facts['idle zone']}`));
  assert.ok(await browser.evaluate(() => document.getElementById('idle-key').checkVisibility()));
});

testReport('advice on a lock leads to a run that waited for it', game, async () => {
  await goToFrame(0);
  const facts = await follow(await lineWith('#advice', 'vertex pool'));
  assert.equal(facts['waits for'], 'mutex “vertex pool”');
  assert.equal(facts.name, 'skinning');
});

testReport('on 32 threads, steps of the critical path and other spans scroll into view', wide, async () => {
  await browser.resize(1440, 600);
  assert.equal((await rowsOf('#threads')).length, 32);
  const scrolled = () => browser.evaluate(() => document.getElementById('lanes').scrollTop);
  const steps = await linesOf('#path');
  assert.ok(steps.length > 0);
  for (const step of steps) {
    await browser.evaluate(() => document.getElementById('lanes').scrollTo(0, 0));
    assert.ok(step.text.startsWith((await follow(step)).name));
  }
  await follow(await rowNamed('main thread, outside jobs'));
  assert.ok(await scrolled() > 0);
  await click('#fit-all');
  await tabTo('#lanes');
  const threads = new Set();
  for (let presses = 0; presses < 40; ++presses) {
    await browser.press('ArrowUp');
    await selectedPoint();
    threads.add((await factsIn('#details')).thread);
  }
  assert.ok(threads.size >= 20, [...threads].join());
});

testReport('a span links to what it followed and what follows it, and back', game, async () => {
  const solve = await follow(await rowNamed('solve'));
  assert.equal((await follow(await lineWith('#causes', 'on “contacts”'))).name, 'broadphase');
  assert.deepEqual(await follow(await lineWith('#followers', 'solve')), solve);
  assert.ok(await lineWith('#followers', 'cull and sort'));
  assert.equal((await follow(await lineWith('#followers', 'draw'))).name, 'draw');
  assert.ok(await lineWith('#causes', 'animation'));
  assert.deepEqual(await follow(await lineWith('#causes', 'solve')), solve);
});

testReport('a span links to its submitter, and to the rest of its run', game, async () => {
  const waiter = await follow((await rowsOf('#waits')).find(({reason}) => reason.includes('vertex pool')));
  assert.equal((await follow(await lineWith('#followers', 'the same run'))).ending, 'finished');
  assert.deepEqual(await follow(await lineWith('#causes', 'the same run')), waiter);
  assert.equal((await follow(await lineWith('#causes', 'by submitting'))).name, 'skin');
});

testReport('a span of a neighbouring frame has times within its own', game, async () => {
  const solve = await follow(await rowNamed('solve'));
  const [frame, length] = [await frameNumber(), nanoseconds(await text('#frame-figures'))];
  const corner = () => browser.pointIn('#timeline', 0, 0);
  await click('#fit-all');
  const [point, before] = [await selectedPoint(), await corner()];

  await goToFrame(frame === 0 ? 1 : frame - 1);
  await click('#fit-all');
  await browser.mouse('mouseMoved', {x: point.x, y: point.y + (await corner()).y - before.y});
  const {name, 'starts at': start} = await factsIn('#tooltip');
  assert.deepEqual([name, start], ['solve', solve['starts at']]);
  assert.ok(start.endsWith(` in frame ${frame}`) && nanoseconds(start) >= 0 && nanoseconds(start) < length, start);
});

testReport('the right arrow in a table scrolls it, and leaves the frame', game, async () => {
  await browser.resize(600, 800);
  await goToFrame(3);
  await tabTo('#jobs tbody button');
  await browser.press('ArrowRight');
  assert.ok(await browser.evaluate(() => document.getElementById('jobs').parentElement.scrollLeft > 0));
  await click('#threads td');
  await browser.press('ArrowRight');
  assert.equal(await frameNumber(), 3);
  await click('#frame-title');
  await browser.press('ArrowRight');
  assert.equal(await frameNumber(), 4);
});

testReport('keys alone reach spans, links, advice, the path, sorting and rows', game, async () => {
  const selected = async () => {
    await selectedPoint();
    return factsIn('#details');
  };
  await tabTo('#lanes');
  await browser.press('ArrowDown');
  assert.ok((await selected()).name);
  await browser.press('Escape');
  assert.deepEqual(await factsIn('#details'), {});

  for (const list of ['#advice', '#path', '#waits tbody']) {
    await tabTo(`${list} button`);
    await browser.press('Enter');
    assert.ok((await selected()).name);
    await browser.press('Escape');
    assert.ok(await focused(`${list} button`), `Escape does not go back to ${list}`);
  }

  await tabTo('#jobs th:first-child button');
  await browser.press('Enter');
  const names = (await rowsOf('#jobs')).map(({name}) => name);
  assert.deepEqual(names, [...names].sort());
  await tabTo('#jobs tbody button');
  const enterRow = async (name) => {
    await browser.press('Home');
    for (let row = 0; row < names.indexOf(name); ++row) await browser.press('ArrowDown');
    await browser.press('Enter');
    assert.equal((await selected()).name, name);
  };
  await enterRow('input');
  const input = await selected();
  await browser.press('ArrowRight');
  assert.notEqual((await selected()).name, 'input');
  await browser.press('ArrowLeft');
  assert.deepEqual(await selected(), input);
  await browser.press('Escape');
  await enterRow('solve');
  await tabTo('#causes button');
  await browser.press('Enter');
  assert.equal((await selected()).name, 'broadphase');
});

testReport('in a narrow window nothing is cut off, or lies over anything else', game, async () => {
  await follow(await rowNamed('solve'));
  for (const width of [1001, 1000, 700, 360]) {
    await browser.resize(width, 800);
    const faults = await browser.evaluate(() => {
      const boxes = 'html, header, section, .heading, #details > *, .list, .list > *, .bar > *';
      const overflowing = [...document.querySelectorAll(boxes)].filter((box) => box.scrollWidth > box.clientWidth + 1);
      const narrow = [...document.querySelectorAll('section')].filter((box) => box.clientWidth < 0.45 * innerWidth);
      return [...overflowing, ...narrow].map(({innerText}) => innerText.slice(0, 40));
    });
    assert.deepEqual(faults, [], `at ${width} px`);
  }
});

testReport('of 5,000 frames, any is reached by number, and the slowest in turn', long, async () => {
  assert.match(await text('#overview'), /^5,000 frames/);
  const slowest = await frameNumber();
  const visited = [];
  for (let turn = 0; turn < 6; ++turn) {
    visited.push({number: await frameNumber(), time: nanoseconds(await text('#frame-figures'))});
    await (turn % 2 === 0 ? click('#next-slowest') : browser.press('n'));
  }
  assert.equal(new Set(visited.map(({number}) => number)).size, 6);
  assert.deepEqual(visited, [...visited].sort((a, b) => b.time - a.time));
  assert.equal(visited[0].time, nanoseconds((await browser.texts('#figures dd'))[3]));
  await browser.press('N', {shift: true});
  assert.equal(await frameNumber(), visited[5].number);

  for (const number of [4321, 0, 4999]) {
    await goToFrame(number);
    assert.equal(await frameNumber(), number);
  }
  await goToFrame(5000);
  assert.equal(await frameNumber(), 4999);
  assert.match(await browser.evaluate(() => document.activeElement.validationMessage), /4999/);
  await click('#slowest');
  assert.equal(await frameNumber(), slowest);
});

// Each bar's label, width in pixels, time, and last column.
const barsOf = (panel) => browser.evaluate((id) => [...document.querySelectorAll(`${id} .fill`)].map((fill) => ({
  label: fill.previousSibling.innerText, width: fill.getBoundingClientRect().width,
  time: fill.nextSibling.innerText, last: fill.nextSibling.nextSibling.textContent,
})), panel);

testReport('each frame has its own prediction, and those add up to the mean', game, async () => {
  const times = [];
  await goToFrame(0);
  await click('#frame-title');
  for (let frame = 0; frame < 30; ++frame) {
    assert.equal(await text('#scaling-title'), `Frame ${frame} on more cores`);
    const bars = await barsOf('#scaling');
    assert.ok((await text('#frame-figures')).startsWith(bars[0].time));
    times.push(nanoseconds(bars.at(-1).time));
    await browser.press('ArrowRight');
  }
  assert.ok(new Set(times).size > 1);
  assert.match(await text('#scaling'), /this frame.*mean frame/);
  assertClose(times.reduce((a, b) => a + b) / 30, nanoseconds((await barsOf('#scaling')).at(-1).last));
});

testReport('bars side by side have one scale', game, async () => {
  for (const frame of [3, 12]) {
    await goToFrame(frame);
    const bars = [...await barsOf('#scaling'), ...await barsOf('#path')];
    const pixelsPerNanosecond = bars[0].width / nanoseconds(bars[0].time);
    assert.ok(bars.length > 7);
    for (const {width, time} of bars) assertClose(width, nanoseconds(time) * pixelsPerNanosecond);
  }
});

testReport('every excess is over the median, and the unit has one spelling', game, async () => {
  await follow(await rowNamed('solve'));
  const [length, median] = [await text('#frame-figures'), (await browser.texts('#figures dd'))[0]].map(nanoseconds);
  if (length > 1.3 * median) assertClose(nanoseconds(await text('#frame-excess')), length - median, 2 * length);

  const row = await rowNamed('solve');
  const [now, usual] = [row['this frame'], row['median / frame']].map(nanoseconds);
  assert.equal(row['median / frame'], row['median run']);  // It runs once in each frame.
  assertClose(nanoseconds(row['over median']), now - usual, 2 * now);
  const onPath = (await barsOf('#path')).find(({label}) => label.startsWith('solve'));
  if (onPath?.time === row['this frame']) assertClose(nanoseconds(onPath.last), nanoseconds(row['over median']));

  const page = await browser.evaluate(() => document.body.innerText);
  assert.match(page, /\d us\b/);
  assert.doesNotMatch(page, /[µμ]s/);
});
