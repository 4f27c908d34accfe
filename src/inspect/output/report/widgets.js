// Colours, elements, canvases, the tooltip and tables. Names only ever enter the page as text nodes.

const byId = (id) => document.getElementById(id);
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
function showTooltip(event, title, facts) {
  const tooltip = byId('tooltip');
  const list = facts.filter(([, text]) => text).flatMap(
      ([label, text]) => [element('dt', {}, label), element('dd', {}, text)]);
  tooltip.replaceChildren(element('strong', {}, title), element('dl', {}, ...list));
  tooltip.hidden = false;
  tooltip.style.left = '0';
  const place = (at, size, room) => `${Math.max(0, at + 16 + size > room ? at - 12 - size : at + 16)}px`;
  tooltip.style.left = place(event.clientX, tooltip.offsetWidth, document.documentElement.clientWidth);
  tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
}

function hideTooltip() {
  byId('tooltip').hidden = true;
}

// A column has a title, a value to sort by, and maybe a `cell` that shows it.
class SortableTable {
  static mostRows = 200;

  constructor(table, rows, columns, sortedBy, onClick) {
    Object.assign(this, {table, columns, onClick, column: columns[sortedBy]});
    this.ascending = Boolean(this.column.text);
    this.show(rows);
  }

  show(rows) {
    this.rows = rows;
    const {value, text} = this.column;
    const collator = new Intl.Collator('en', {numeric: true});
    const order = text ? (a, b) => collator.compare(value(a), value(b)) : (a, b) => value(a) - value(b);
    const sorted = [...rows].sort((a, b) => this.ascending ? order(a, b) : order(b, a));
    const body = element('tbody', {}, ...sorted.slice(0, SortableTable.mostRows).map((row) => this.#line(row)));
    const hidden = rows.length - SortableTable.mostRows;
    if (hidden > 0 || rows.length === 0) {
      const note = hidden > 0 ? `and ${numberText(hidden)} more` : 'none';
      body.append(element('tr', {}, element('td', {className: 'text note', colSpan: this.columns.length}, note)));
    }
    const head = element('tr', {}, ...this.columns.map((column) => this.#header(column)));
    this.table.replaceChildren(element('thead', {}, head), body);
  }

  #header(column) {
    const onclick = () => {
      this.ascending = column === this.column ? !this.ascending : Boolean(column.text);
      this.column = column;
      this.show(this.rows);
    };
    const header = element('th', {className: column.text ? 'text' : '', onclick}, column.title);
    if (column === this.column) header.setAttribute('aria-sort', this.ascending ? 'ascending' : 'descending');
    return header;
  }

  #line(row) {
    const cells = this.columns.map(
        ({text, value, cell = value}) => element('td', {className: text ? 'text' : ''}, cell(row)));
    return element('tr', this.onClick ? {className: 'clickable', onclick: () => this.onClick(row)} : {}, ...cells);
  }
}
