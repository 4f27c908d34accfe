// A column has a title, a value to sort by, and maybe a `cell` that shows it.

class SortableTable {
  static mostRows = 200;
  #names = new Map();  // By row. Each keeps its button, so that the focus can come back to it.
  #body = element('tbody', {});

  constructor(table, rows, columns, sortedBy, onClick) {
    Object.assign(this, {columns, onClick, column: columns[sortedBy]});
    this.ascending = Boolean(this.column.text);
    this.headers = columns.map((column) => this.#header(column));
    table.append(element('thead', {}, element('tr', {}, ...this.headers)), this.#body);
    this.show(rows);
  }

  show(rows) {
    this.rows = rows;
    const {value, text} = this.column;
    const collator = new Intl.Collator('en', {numeric: true});
    const order = text ? (a, b) => collator.compare(value(a), value(b)) : (a, b) => value(a) - value(b);
    const sorted = [...rows].sort((a, b) => this.ascending ? order(a, b) : order(b, a));
    const lines = sorted.slice(0, SortableTable.mostRows).map((row) => this.#line(row));
    const hidden = rows.length - SortableTable.mostRows;
    if (hidden > 0 || rows.length === 0) {
      const rest = hidden > 0 ? `and ${numberText(hidden)} more` : 'none';
      lines.push(element('tr', {}, element('td', {className: 'text note', colSpan: this.columns.length}, rest)));
    }
    const focused = document.activeElement;
    fillList(this.#body, ...lines);
    focused?.focus({preventScroll: true});
    this.headers.forEach((header, index) => {
      header.ariaSort = this.columns[index] !== this.column ? null : this.ascending ? 'ascending' : 'descending';
    });
  }

  #header(column) {
    const onclick = () => {
      this.ascending = column === this.column ? !this.ascending : Boolean(column.text);
      this.column = column;
      this.show(this.rows);
    };
    return element('th', {className: column.text ? 'text clickable' : 'clickable', onclick},
                   element('button', {}, column.title));
  }

  #line(row) {
    const [first, ...rest] = this.columns.map(({value, cell = value}) => cell(row));
    if (!this.#names.has(row)) this.#names.set(row, this.onClick ? item({}, first) : first);
    const cells = [this.#names.get(row), ...rest].map(
        (content, index) => element('td', {className: this.columns[index].text ? 'text' : ''}, content));
    const onclick = () => {
      this.#names.get(row).focus({preventScroll: true});
      this.onClick(row);
    };
    return element('tr', this.onClick ? {className: 'clickable', onclick} : {}, ...cells);
  }
}
