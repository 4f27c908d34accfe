// Takes a picture of a report, and says how long the report took to open.
import {Browser} from './browser.mjs';

const [report, picture, height = 800, clicked] = process.argv.slice(2);
if (!picture) {
  console.error('usage: node tests/inspect/screenshot.mjs REPORT.html PICTURE.png [HEIGHT [SELECTOR TO CLICK]]');
  process.exit(2);
}

const browser = await new Browser().start({width: 1440, height: Number(height)});
const {elapsed, cpu} = await browser.open(report);
console.log(`opened and painted in ${Math.round(elapsed)} ms, with ${Math.round(cpu)} ms of CPU time in the page`);
if (clicked) {
  await browser.click(await browser.pointIn(clicked));
  await browser.evaluate(() => scrollTo(0, 0));
  await browser.mouse('mouseMoved', {x: 0, y: 0});
}
await browser.screenshot(picture);
await browser.stop();
for (const problem of browser.problems) console.error(problem);
process.exitCode = browser.problems.length > 0 ? 1 : 0;
