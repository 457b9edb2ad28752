import {get} from './api.js';
import {h, patch} from './dom.js';
import {bytes, count, percent, plural} from './format.js';
import {address} from './navigation.js';
import {poll} from './poll.js';
import {preview} from './record-parts.js';
import {figureColumn, table} from './table.js';
import {heading, meter, topicLink} from './widgets.js';

/** Each refresh reads records. */
const PERIOD_MS = 10000;

export function keysView({topic = '', partition = '0'}, signal) {
  const basis = h('p.muted');
  const keyCell = ({key, key_encoding}) =>
    (key == null ? h('span.muted', 'No key') : h('a', {href: address('records', {topic, partition, key, key_encoding})}, preview(key, key_encoding)));
  const list = table({
    id: 'keys',
    title: 'Heaviest keys',
    empty: 'The partition has no records.',
    largestFirst: 'Share',
    key: row => JSON.stringify([row.key, row.key_encoding]),
    columns: [
      {title: 'Key', value: row => row.key ?? '', cell: keyCell, style: 'mono'},
      {title: 'Share', value: row => row.share, cell: row => meter(row.share, percent(row.share))},
      figureColumn('Records', row => row.records, count),
      figureColumn('Size', row => row.size_bytes, bytes, 'minor'),
    ],
  });
  const error = poll(signal, async () => {
    const {keys, sampled, distinct} = await get(['topics', topic, 'partitions', partition, 'keys'], {limit: 25}, signal);
    patch(basis, [h('span', `The last ${plural(sampled, 'record')} of this partition of `, topicLink(topic), ` have ${plural(distinct, 'key')}.`)]);
    list.show(keys.map(row => ({...row, share: row.records / sampled})));
  }, PERIOD_MS);
  return [heading(`Keys of ${topic}-${partition}`, basis), error, list.element];
}
