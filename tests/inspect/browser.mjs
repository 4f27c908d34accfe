// Drives headless Chromium over its DevTools pipe. $CHROMIUM names the program.
import {spawn} from 'node:child_process';
import {EventEmitter, once} from 'node:events';
import {mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {pathToFileURL} from 'node:url';

// The browser's own actions, such as scrolling and moving the focus, go by these.
const keyCodes = {
  Tab: 9, Enter: 13, Escape: 27, End: 35, Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40,
};

export class Browser {
  problems = [];  // Console messages and exceptions since the page was opened.
  requests = [];  // Every address that it asked for.
  #folder = mkdtempSync(join(tmpdir(), 'weft-chromium-'));
  #messages = new EventEmitter();
  #process;
  #session;
  #lastId = 0;
  #stopping = false;

  async start({width = 1440, height = 900} = {}) {
    this.#process = spawn(process.env.CHROMIUM ?? 'chromium', [
      '--headless', '--remote-debugging-pipe', `--user-data-dir=${this.#folder}`, '--disable-gpu', '--disable-quic',
      '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync',
      '--host-resolver-rules=MAP * ~NOTFOUND', '--disable-dev-shm-usage', '--disable-smooth-scrolling',
      ...process.getuid?.() === 0 ? ['--no-sandbox'] : [], 'about:blank',
    ], {stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe']});
    let log = '';
    this.#process.stderr.on('data', (text) => log += text);
    this.#process.on('exit', () => {
      if (!this.#stopping) throw new Error(`Chromium ended early:\n${log}`);
    });
    let unread = '';
    this.#process.stdio[4].setEncoding('utf8').on('data', (text) => {
      const messages = (unread + text).split('\0');
      unread = messages.pop();
      for (const message of messages.map((json) => JSON.parse(json))) {
        this.#messages.emit(message.method ?? `reply ${message.id}`, message);
      }
    });
    for (const method of ['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded']) {
      this.#messages.on(method, ({params}) => this.problems.push(JSON.stringify(params)));
    }
    this.#messages.on('Network.requestWillBeSent', ({params}) => this.requests.push(params.request.url));

    const {targetId} = await this.#send('Target.createTarget', {url: 'about:blank'});
    this.#session = (await this.#send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
    for (const domain of ['Page', 'Runtime', 'Log', 'Network']) await this.#send(`${domain}.enable`);
    await this.#send('Performance.enable', {timeDomain: 'threadTicks'});
    await this.resize(width, height);
    return this;
  }

  async resize(width, height) {
    await this.#send('Emulation.setDeviceMetricsOverride', {width, height, deviceScaleFactor: 1, mobile: false});
    await this.#painted();
  }

  async stop() {
    this.#stopping = true;
    this.#session = undefined;
    const exited = once(this.#process, 'close');
    this.#send('Browser.close');
    await exited;
    // Chromium's child processes may still be writing there.
    rmSync(this.#folder, {recursive: true, force: true, maxRetries: 10});
  }

  // Returns the milliseconds until the page was painted: by the clock, and in its thread's CPU time.
  async open(path) {
    await this.#navigate('about:blank');
    this.problems = [];
    this.requests = [];
    const start = performance.now();
    await this.#navigate(pathToFileURL(path).href);
    await this.#painted();
    const elapsed = performance.now() - start;
    const {metrics} = await this.#send('Performance.getMetrics');
    return {elapsed, cpu: 1000 * metrics.find(({name}) => name === 'TaskDuration').value};
  }

  // Calls the function in the page.
  async evaluate(script, ...values) {
    const {result, exceptionDetails} = await this.#send('Runtime.evaluate', {
      expression: `(${script})(...${JSON.stringify(values)})`, returnByValue: true, awaitPromise: true});
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }

  texts(selector) {
    return this.evaluate((all) => [...document.querySelectorAll(all)].map((node) => node.textContent), selector);
  }

  // Scrolls to the element, and gives the point at these shares of its width and height.
  pointIn(selector, across = 0.5, down = 0.5) {
    return this.evaluate((one, shareX, shareY) => {
      document.querySelector(one).scrollIntoView({block: 'nearest'});
      const {x, y, width, height} = document.querySelector(one).getBoundingClientRect();
      return {x: Math.round(x + width * shareX), y: Math.round(y + height * shareY)};
    }, selector, across, down);
  }

  async mouse(type, details) {
    await this.#send('Input.dispatchMouseEvent', {type, ...details});
    await this.#painted();
  }

  async drag(from, to) {
    await this.mouse('mousePressed', {...from, button: 'left', clickCount: 1});
    await this.mouse('mouseMoved', {...to, button: 'left'});
    await this.mouse('mouseReleased', {...to, button: 'left', clickCount: 1});
  }

  async click(point) {
    await this.#send('Input.dispatchMouseEvent', {type: 'mousePressed', ...point, button: 'left', clickCount: 1});
    await this.mouse('mouseReleased', {...point, button: 'left', clickCount: 1});
  }

  async press(key, {shift = false} = {}) {
    const text = key === 'Enter' ? '\r' : key.length === 1 ? key : undefined;
    const details = {key, windowsVirtualKeyCode: keyCodes[key], modifiers: shift ? 8 : 0};
    await this.#send('Input.dispatchKeyEvent', {type: 'keyDown', text, ...details});
    await this.#send('Input.dispatchKeyEvent', {type: 'keyUp', ...details});
    await this.#painted();
  }

  // Replaces what the field holds.
  async type(selector, text) {
    await this.click(await this.pointIn(selector, 0.2));
    await this.evaluate(() => document.activeElement.select());
    await this.#send('Input.insertText', {text});
    await this.#painted();
  }

  async screenshot(path) {
    writeFileSync(path, (await this.#send('Page.captureScreenshot')).data, 'base64');
  }

  async #navigate(url) {
    const loaded = once(this.#messages, 'Page.loadEventFired');
    await this.#send('Page.navigate', {url});
    await loaded;
  }

  #painted() {
    return this.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  async #send(method, params = {}) {
    const id = ++this.#lastId;
    this.#process.stdio[3].write(`${JSON.stringify({id, method, params, sessionId: this.#session})}\0`);
    const [{result, error}] = await once(this.#messages, `reply ${id}`);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
}
