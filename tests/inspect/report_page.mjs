// Reads a report in the browser the way a user would: by the text and the pixels on screen.
import assert from 'node:assert/strict';
import {after, test} from 'node:test';

import {Browser} from './browser.mjs';

export const browser = await new Browser().start();
after(() => browser.stop());

export function testReport(title, report, check) {
  test(title, async (context) => {
    await browser.resize(1440, 900);
    await check(await browser.open(report()), context);
    assert.deepEqual(browser.problems, []);
    assert.deepEqual(browser.requests.filter((url) => !url.startsWith('data:')).slice(1), []);
  });
}

export const text = async (selector) => (await browser.texts(selector)).join();
export const click = async (selector) => browser.click(await browser.pointIn(selector));
export const pixels = () => browser.evaluate(() => document.getElementById('timeline').toDataURL());
export const frameNumber = async () => Number((await text('#frame-title')).replace('Frame ', ''));

export function nanoseconds(time) {
  const [, number, unit] = time.match(/(-?[\d.]+) ?(ns|us|ms|s|$)/);
  return number * {'': 1, ns: 1, us: 1e3, ms: 1e6, s: 1e9}[unit];
}

// Each row's cells by their columns' titles, and a `selector` for the first.
export const rowsOf = (table) => browser.evaluate((id) => {
  const [titles, ...rows] = [...document.querySelector(id).rows].map(
      ({cells}) => [...cells].map((cell) => cell.innerText));
  return rows.filter((cells) => cells.length > 1).map((cells, row) => ({
    ...Object.fromEntries(cells.map((cell, column) => [titles[column], cell])),
    selector: `${id} tbody tr:nth-child(${row + 1}) td`,
  }));
}, table);

// Each line's text, and a `selector` for it.
export const linesOf = (list) => browser.evaluate((id) => [...document.querySelector(id).children].flatMap(
    (line, at) => line.matches('button') ? [{text: line.innerText, selector: `${id} > :nth-child(${at + 1})`}] : []),
    list);

// What the tooltip, or the details of the selected span, say.
export const factsIn = (panel) => browser.evaluate((id) => {
  if (!document.querySelector(id).checkVisibility()) return {};
  const facts = [...document.querySelectorAll(`${id} dt`)].map((term) => [term.innerText, term.nextSibling.innerText]);
  return {name: document.querySelector(`${id} :is(strong, h3)`).innerText, ...Object.fromEntries(facts)};
}, panel);

// Checks that the selected span's outline is on screen, over the lanes, and returns its middle.
export async function selectedPoint() {
  const {point, beneath, belowRuler} = await browser.evaluate(() => {
    const {x, y, width, height} = document.getElementById('selected').getBoundingClientRect();
    const middle = {x: x + width / 2, y: y + height / 2};
    return {point: middle, beneath: width > 0 && document.elementFromPoint(middle.x, middle.y)?.id,
            belowRuler: y >= document.getElementById('timeline').getBoundingClientRect().y + 22};
  });
  assert.equal(beneath, 'timeline', 'the selected span is off screen');
  assert.ok(belowRuler, 'the selected span is under the ruler');
  return point;
}

// Clicks, and returns the facts of the span that this has brought on screen.
export async function follow({selector}) {
  await click(selector);
  await selectedPoint();
  return factsIn('#details');
}

// Moves down the timeline until a tooltip names `name`, and returns that point.
export async function hoverOver(name, across) {
  for (let down = 0.1; down < 1; down += 0.05) {
    const point = await browser.pointIn('#timeline', across, down);
    await browser.mouse('mouseMoved', point);
    if (await text('#tooltip:not([hidden]) strong') === name) return point;
  }
  assert.fail(`no tooltip named ${name}`);
}
