import {h, patch} from './dom.js';
import {count, duration, time} from './format.js';
import {address} from './navigation.js';

export const topicLink = name => h('a', {href: address('topic', {name}), title: name}, name);

export const groupLink = id => h('a', {href: address('group', {id}), title: id}, id);

export const linkLink = name => h('a', {href: address('link', {name}), title: name}, name);

export const badge = (text, tone = 'muted') => h(`span.badge.${tone}`, text);

export const button = (text, onclick, style = '') => h(`button.${style}`, {type: 'button', onclick}, text);

export const field = (label, control) => h('label', h('span', label), control);

export const choice = (name, options, chosen) =>
  h('select', {name}, options.map(([value, text]) => h('option', {value, selected: value === chosen}, text)));

export const timeField = (label, attributes) => field(label, h('input', {type: 'datetime-local', step: 1, ...attributes}));

/** Of a time field's value. */
export const epochMsOf = text => new Date(text).getTime();

/** A time field's value with its zone, so that an address means the same time to whoever opens it. */
export const withZone = text => text && new Date(text).toISOString();

/** The reverse. */
export const timeFieldValue = text => text && time(epochMsOf(text)).replace(' ', 'T').slice(0, -'.000'.length);

/** Bytes in and out, per second. */
export const trafficOf = row => (row.bytes_in_per_second == null ? null : row.bytes_in_per_second + row.bytes_out_per_second);

export const heading = (title, subtitle, ...actions) =>
  h('div.heading', h('div', h('h1', title), subtitle), actions);

export const card = (title, aside, ...content) => h('section.card', h('div.heading', h('h2', title), aside), content);

export function topicBadge({offline, under_replicated, faulty}) {
  if (offline == null) return badge('Unknown', 'bad');
  if (offline) return badge(`${offline} offline`, 'bad');
  if (faulty) return badge(`${faulty} faulty`, 'bad');
  return under_replicated ? badge(`${under_replicated} under-replicated`, 'warn') : badge('Healthy', 'good');
}

/** Of a group, or one of its partitions. */
export function lagText({lag, lag_stale}) {
  if (!lag_stale) return count(lag);
  return lag == null ? 'unknown' : `${count(lag)} (stale)`;
}

/** A lag that is unknown sorts as the worst. */
export const lagRank = row => row.lag ?? (row.lag_stale ? Number.MAX_SAFE_INTEGER : null);

export const LAG_COLUMN = {title: 'Lag', value: lagRank, cell: lagText, style: 'number'};

export const AGE_COLUMN = {
  title: 'Behind by',
  value: row => row.lag_seconds,
  cell: row => (row.lag_seconds_partial && row.lag_seconds != null ? '≥ ' : '') + duration(row.lag_seconds),
  style: 'number',
};

const STATE_TONES = {live: 'good', down: 'bad'};

/** Drained and switched off, which is no fault. */
export const isRetired = broker => broker.state === 'down' && broker.draining && broker.replicas === 0;

export function brokerBadges(broker) {
  if (isRetired(broker)) return badge('retired');
  const drain = broker.draining && badge(broker.replicas ? 'draining' : 'drained', 'warn');
  return [badge(broker.state, STATE_TONES[broker.state] ?? 'warn'), drain];
}

export function meter(fraction, text, tone = '') {
  const bar = h('div');
  bar.style.width = `${(100 * (fraction || 0)).toFixed(1)}%`;
  return h(`div.meter.${tone}`, h('div.track', bar), h('span', text));
}

/** A row of headline figures, each [label, text, tone]. */
export function stats() {
  const element = h('dl.stats');
  const figure = ([label, text, tone = '']) => h('div', h('dt', label), h(`dd.${tone}`, text));
  return {element, show: figures => patch(element, figures.map(figure))};
}

/** Shows each field only while the select has the value it is listed under. A hidden one is not validated or sent. */
export function reveal(select, fieldsByValue) {
  const update = () => {
    const shown = fieldsByValue[select.value] ?? [];
    for (const label of Object.values(fieldsByValue).flat()) label.hidden = label.lastChild.disabled = !shown.includes(label);
  };
  select.addEventListener('change', update);
  update();
}
