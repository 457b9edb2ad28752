import {h, patch} from './dom.js';
import {count} from './format.js';
import {button, card} from './widgets.js';

/** A column is {title, value, cell?, number?}: value(row) is what it sorts by, and cell(row) what it shows. */
export const figureColumn = (title, value, format) => ({title, value, cell: row => format(value(row)), number: true});

const collator = new Intl.Collator('en', {numeric: true});
const compare = (a, b) => (typeof a === 'string' ? collator.compare(a, b) : (a ?? -1) - (b ?? -1));

/**
 * A card with a sortable table. All rows are sorted and filtered, but only one page of them is ever in the document.
 * `largestFirst` is the title of the column to sort by at first, and `matches(row, text)` adds a filter box.
 */
export function table({title, columns, empty, largestFirst, matches, pageSize = 25}) {
  let rows = [];
  let page = 0;
  let sortBy = columns.find(column => column.title === largestFirst) ?? columns[0];
  let descending = largestFirst != null;

  const style = column => (column.number ? 'number' : '');
  const filter = matches && h('input', {type: 'search', placeholder: 'Filter', 'aria-label': 'Filter', oninput: () => turnTo(0)});
  const headers = columns.map(column => h(`th.${style(column)}`, button(column.title, () => sort(column))));
  const body = h('tbody');
  const position = h('span', 'Loading…');
  const previous = button('Previous', () => turnTo(page - 1));
  const next = button('Next', () => turnTo(page + 1));
  const foot = h('div.foot', position, previous, next);
  previous.hidden = next.hidden = true;

  function sort(column) {
    descending = column === sortBy ? !descending : column !== columns[0];
    sortBy = column;
    turnTo(0);
  }

  function turnTo(wanted) {
    const text = filter?.value.trim().toLowerCase();
    const found = rows.filter(row => !text || matches(row, text));
    found.sort((a, b) => (descending ? -1 : 1) * compare(sortBy.value(a), sortBy.value(b)));
    const lastPage = Math.max(0, Math.ceil(found.length / pageSize) - 1);
    page = Math.min(wanted, lastPage);
    const first = page * pageSize;
    const shown = found.slice(first, first + pageSize);

    const cell = (row, column) => h(`td.${style(column)}`, (column.cell ?? column.value)(row));
    patch(body, shown.map(row => h('tr', columns.map(column => cell(row, column)))));
    headers.forEach(header => (header.ariaSort = null));
    headers[columns.indexOf(sortBy)].ariaSort = descending ? 'descending' : 'ascending';
    if (found.length) position.textContent = `${count(first + 1)}–${count(first + shown.length)} of ${count(found.length)}`;
    else position.textContent = rows.length ? 'Nothing matches the filter.' : empty;
    previous.disabled = page === 0;
    next.disabled = page === lastPage;
    previous.hidden = next.hidden = lastPage === 0;
    foot.hidden = lastPage === 0 && found.length > 0;
  }

  return {
    element: card(title, filter, h('div.scroll', h('table', h('thead', h('tr', headers)), body)), foot),
    show(latest) {
      rows = latest;
      turnTo(page);
    },
  };
}
