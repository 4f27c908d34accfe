// Colours, elements, canvases, the tooltip and lists. Names only ever enter the page as text nodes.

const byId = (id) => document.getElementById(id);
const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const pageStyle = getComputedStyle(document.documentElement);
const theme = Object.fromEntries(['page', 'line', 'text', 'muted', 'accent', 'frame', 'path', 'own', 'alert'].map(
    (key) => [key, pageStyle.getPropertyValue(`--${key}`)]));

// The heaviest names get colours that are easy to tell apart. Orange is left to the critical path.
const palette = ['#6aa9f0', '#6fcf8e', '#c490ee', '#4fd0d0', '#ee8fb8', '#c3d465', '#9a9cf5', '#d9b99b', '#a5e0f5',
                 '#3fb59b', '#e6c2f2', '#93a9b8'];
const nameColours = [];
for (const {name, index} of profile.jobs) {
  nameColours[name] ??= palette[index] ?? `hsl(${(85 + index * 0.618034 % 1 * 250).toFixed()} 42% 66%)`;
}
const colourOf = (row) => isOwnCode(row) ? theme.own : nameColours[row.name];

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const note = (text) => element('span', {className: 'note'}, text);

function swatchedName(row) {
  const swatch = element('span', {className: 'swatch', style: `background: ${colourOf(row)}`});
  return element('span', {title: labelOf(row)}, swatch, labelOf(row));
}

// Sizes and clears the canvas, and returns a context that works in CSS pixels.
function beginPainting(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '11px system-ui, sans-serif';
  context.textBaseline = 'middle';
  return context;
}

// The first of 1, 2, 5, 10, 20... that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

// `facts` are [label, text] pairs; those without a text are left out.
const factElements = (facts) => facts.filter(([, text]) => text).flatMap(
    ([label, text]) => [element('dt', {}, label), element('dd', {}, text)]);

function showTooltip(event, title, facts) {
  const tooltip = byId('tooltip');
  tooltip.replaceChildren(element('strong', {}, title), element('dl', {className: 'facts'}, ...factElements(facts)));
  tooltip.hidden = false;
  tooltip.style.left = '0';
  const place = (at, size, room) => `${Math.max(0, at + 16 + size > room ? at - 12 - size : at + 16)}px`;
  tooltip.style.left = place(event.clientX, tooltip.offsetWidth, document.documentElement.clientWidth);
  tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
}

function hideTooltip() {
  byId('tooltip').hidden = true;
}

// Something to click, which a list or a table makes reachable by keys.
const item = (properties, ...children) =>
    element('button', {className: 'item', tabIndex: -1, ...properties}, ...children);

// A list is one stop for Tab, however long. The arrows, Home and End move within it.
function fillList(list, ...children) {
  list.replaceChildren(...children);
  const items = [...list.querySelectorAll('.item')];
  if (items.length > 0 && !items.some(({tabIndex}) => tabIndex === 0)) items[0].tabIndex = 0;
  for (const each of items) each.onfocus = () => items.forEach((other) => other.tabIndex = other === each ? 0 : -1);
  list.onkeydown = (event) => {
    const index = items.indexOf(event.target);
    const next = {ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: items.length - 1}[event.key];
    if (!items[next]) return;
    event.preventDefault();
    items[next].focus();
  };
}
