import {h, patch} from './dom.js';
import {count} from './format.js';
import {here, remember} from './navigation.js';
import {refreshNow} from './poll.js';
import {button, card} from './widgets.js';

/**
 * A column is {title, value, cell?, style?, sort?}. value(row) is what it sorts by, and cell(row) what it shows. Its style
 * may have `number`, `wrap`, and `minor` for one that a phone leaves out. `sort` is the broker's name for its order.
 */
export const figureColumn = (title, value, format, style = '') => ({title, value, cell: row => format(value(row)), style: `number.${style}`});

/** A last column of buttons. */
export const actionColumn = cell => ({title: '', cell, style: 'number.actions'});

const collator = new Intl.Collator('en', {numeric: true});
const compare = (a, b) => (typeof a === 'string' ? collator.compare(a, b) : (a ?? -1) - (b ?? -1));

/**
 * A card with a sortable table, of which only one page is ever in the document.
 *
 * - With an `id`, its filter, order and page are kept in the address.
 * - `key(row)` tells rows apart, by default by the first column.
 * - `largestFirst` is the title of the column to sort by at first, and `matches(row, text)` adds a filter box.
 * - If it is `remote`, the broker filters, sorts and pages: pass it `query()`, and show the rows and total that it gives.
 */
export function table({id, title, columns, key = columns[0].value, empty, largestFirst, matches, remote, actions = [], pageSize = 25}) {
  const saved = name => (id ? here().parameters[`${id}.${name}`] : undefined);
  const isSortable = column => (remote ? column.sort : column.value) != null;
  const titled = wanted => columns.find(column => column.title === wanted && isSortable(column));
  let rows;
  let total;
  let page = Math.max(0, parseInt(saved('page')) - 1 || 0);
  let sortBy = titled(saved('sort')) ?? titled(largestFirst) ?? columns[0];
  let descending = titled(saved('sort')) ? saved('order') === 'down' : largestFirst != null;

  const filter = (matches || remote) && h('input', {type: 'search', placeholder: 'Filter', 'aria-label': 'Filter', value: saved('filter'), oninput: () => turnTo(0)});
  const headers = columns.map(column => h(`th.${column.style ?? ''}`, isSortable(column) ? button(column.title, () => sort(column)) : column.title));
  const body = h('tbody');
  const position = h('span', 'Loading…');
  const previous = button('Previous', () => turnTo(page - 1));
  const next = button('Next', () => turnTo(page + 1));
  const foot = h('div.foot', position, previous, next);
  previous.hidden = next.hidden = true;

  const filterText = () => filter?.value.trim().toLowerCase() ?? '';

  function sort(column) {
    descending = column === sortBy && !remote ? !descending : column !== columns[0];
    sortBy = column;
    if (id) remember({[`${id}.sort`]: column.title, [`${id}.order`]: descending ? 'down' : 'up'});
    turnTo(0);
  }

  function turnTo(wanted) {
    page = wanted;
    if (id) remember({[`${id}.filter`]: filter?.value, [`${id}.page`]: page ? page + 1 : null});
    if (remote) refreshNow();
    else if (rows) draw();
  }

  function draw() {
    const found = remote ? rows : rows.filter(row => !filterText() || matches(row, filterText()));
    if (!remote) found.sort((a, b) => (descending ? -1 : 1) * compare(sortBy.value(a), sortBy.value(b)));
    const size = remote ? total : found.length;
    const lastPage = Math.max(0, Math.ceil(size / pageSize) - 1);
    if (page > lastPage) return turnTo(lastPage);
    const first = page * pageSize;
    const shown = remote ? found : found.slice(first, first + pageSize);

    const cell = (row, column) => h(`td.${column.style ?? ''}`, (column.cell ?? column.value)(row));
    patch(body, shown.map(row => h('tr', {'data-key': `row ${key(row)}`}, columns.map(column => cell(row, column)))));
    headers.forEach(header => (header.ariaSort = null));
    headers[columns.indexOf(sortBy)].ariaSort = descending ? 'descending' : 'ascending';
    if (size) position.textContent = `${count(first + 1)}–${count(first + shown.length)} of ${count(size)}`;
    else position.textContent = filterText() ? 'Nothing matches the filter.' : empty;
    previous.disabled = page === 0;
    next.disabled = page === lastPage;
    previous.hidden = next.hidden = lastPage === 0;
    foot.hidden = lastPage === 0 && size > 0;
  }

  return {
    element: card(title, [filter, ...actions], h('div.scroll', h('table', h('thead', h('tr', headers)), body)), foot),
    query: () => ({search: filterText(), sort: sortBy.sort, skip: page * pageSize, limit: pageSize}),
    show(latest, latestTotal) {
      [rows, total] = [latest, latestTotal];
      draw();
    },
  };
}
