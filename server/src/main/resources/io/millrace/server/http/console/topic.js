import {getAll} from './api.js';
import {TRAFFIC_CHARTS, historyCharts, shareChart} from './chart.js';
import {h, patch} from './dom.js';
import {eventTable} from './events.js';
import {bytes, count, largest, percent, plain, rate, total} from './format.js';
import {address} from './navigation.js';
import {poll} from './poll.js';
import {sendRecord} from './send-record.js';
import {actionColumn, figureColumn, table} from './table.js';
import {tierSection} from './tiers.js';
import {addPartitions, deleteRecords, deleteTopic, offsetsIn} from './topic-actions.js';
import {badge, button, heading, linkLink, meter, stats} from './widgets.js';

/** A hot partition takes this many times the average of the others, and enough records for that not to be chance. */
const HOT_FACTOR = 3;
const HOT_LEAST_PER_SECOND = 4;
const HOT_LEAST_STORED = 20;

/** Shares are of recent traffic, or of the stored offsets while there is none. They are unknown unless every leader answers. */
function withShares(partitions) {
  const rates = partitions.map(row => row.records_in_per_second);
  const flowing = total(rates) > 0;
  const weights = flowing ? rates : partitions.map(offsetsIn);
  const [sum, most] = [total(weights), largest(weights)];
  const known = sum != null;
  const least = flowing ? HOT_LEAST_PER_SECOND : HOT_LEAST_STORED;
  const rows = partitions.map((row, index) => {
    const weight = weights[index];
    const hot = known && weight >= least && weight * (partitions.length - 1) > HOT_FACTOR * (sum - weight);
    return {...row, share: known ? weight / (sum || 1) : null, ofBusiest: weight / most, hot};
  });
  return {rows, known, basis: flowing ? 'of recent traffic' : 'of stored offsets'};
}

function actionsFor(topic) {
  const may = operation => topic.operations.includes(operation);
  const isWritable = topic.link == null && !topic.internal;
  return [
    may('delete') && !topic.internal && button('Delete', () => deleteTopic(topic)),
    may('delete') && isWritable && button('Delete records', () => deleteRecords(topic)),
    may('alter') && isWritable && button('Add partitions', () => addPartitions(topic)),
    may('describe_configs') && h('a.button', {href: address('topic-settings', {name: topic.name})}, 'Settings'),
    may('read') && h('a.button', {href: address('records', {topic: topic.name})}, 'Browse records'),
    may('write') && isWritable && button('Send record', () => sendRecord(topic), 'primary'),
  ];
}

function inSync({isr, replicas}) {
  const missing = replicas.filter(id => !isr.includes(id));
  return [h('span', isr.join(', ')), missing.length > 0 && badge(`without ${missing.join(', ')}`, 'warn')];
}

export function topicView({name = ''}, signal) {
  const settings = h('p.muted');
  const actions = h('div.contents');
  const notices = h('ul.notices');
  const figures = stats();
  const shares = shareChart('Share by partition');
  const tiers = tierSection();
  const events = eventTable(signal, {topic: name}, 10);
  const list = table({
    id: 'partitions',
    title: 'Partitions',
    largestFirst: 'Share',
    matches: (row, text) => String(row.partition).startsWith(text),
    columns: [
      {
        title: 'Partition',
        value: row => row.partition,
        cell: row => [h('a', {href: address('records', {topic: name, partition: row.partition})}, row.partition), row.hot && badge('hot', 'warn')],
      },
      {title: 'Share', value: row => row.share, cell: row => meter(row.ofBusiest, percent(row.share), row.hot ? 'warn' : '')},
      {title: 'Leader', value: row => row.leader, cell: row => row.leader ?? badge('offline', 'bad')},
      {title: 'In sync', value: row => row.replicas.length - row.isr.length, cell: inSync},
      figureColumn('Records in/s', row => row.records_in_per_second, rate, 'minor'),
      figureColumn('Start offset', row => row.start_offset, plain, 'minor'),
      figureColumn('End offset', row => row.end_offset, plain, 'minor'),
      figureColumn('Size', row => row.size_bytes, bytes, 'minor'),
      actionColumn(row => h('a', {href: address('keys', {topic: name, partition: row.partition})}, 'Keys')),
    ],
  });

  const error = poll(signal, async () => {
    const topic = await getAll(['topics', name], 'partitions', 'from', signal);
    const {partitions, config, link} = topic;
    patch(actions, actionsFor(topic));
    patch(notices, [link && h('li.muted', 'This is a read-only copy, made by the link ', linkLink(link), '.')]);
    const {rows, known, basis} = withShares(partitions);
    const hot = known ? rows.filter(row => row.hot).length : null;
    const overrides = Object.entries(config ?? {}).map(pair => pair.join('=')).join(', ');
    patch(settings, [h('span', overrides || (config ? 'Default settings' : 'You may not see its settings'))]);
    figures.show([
      ['Partitions', count(partitions.length)],
      ['Replicas', count(topic.replication_factor)],
      ['Offsets', count(total(partitions.map(offsetsIn)))],
      ['Size', bytes(total(partitions.map(row => row.size_bytes)))],
      ['Hot partitions', count(hot), hot ? 'warn' : ''],
    ]);
    shares.show(rows, basis);
    list.show(rows);
    tiers.show(topic);
  });

  const [historyError, charts] = historyCharts(signal, {topic: name}, TRAFFIC_CHARTS);
  charts.append(shares.element);
  return [
    heading(name, settings, actions),
    h('div.errors', error, historyError, events.error),
    notices,
    figures.element,
    charts,
    list.element,
    tiers.element,
    events.element,
  ];
}
