import {get} from './api.js';
import {TRAFFIC_CHARTS, historyCharts} from './chart.js';
import {h, patch} from './dom.js';
import {bytes, compact, count, largest} from './format.js';
import {showGroups} from './groups.js';
import {currentUser} from './login.js';
import {poll} from './poll.js';
import {figureColumn, table} from './table.js';
import {AGE_COLUMN, LAG_COLUMN, badge, brokerBadges, groupLink, heading, isRetired, meter, stats, topicLink, trafficOf} from './widgets.js';

const TOP = 5;

const CHARTS = [
  ...TRAFFIC_CHARTS,
  ['Lag of all groups', 'lag', compact],
  ['Under-replicated partitions', 'under_replicated', count],
  ['Offline partitions', 'offline', count],
];

export function overview(_, signal) {
  const identity = h('p.muted');
  const figures = stats();
  const trends = h('div.contents');
  const busiest = table({
    title: 'Busiest topics',
    empty: 'No topics yet.',
    largestFirst: 'Traffic/s',
    columns: [
      {title: 'Topic', value: topic => topic.name, cell: topic => topicLink(topic.name)},
      {title: 'Traffic/s', value: trafficOf, cell: topic => meter(topic.share, bytes(trafficOf(topic)))},
      figureColumn('Size', topic => topic.size_bytes, bytes, 'minor'),
    ],
  });
  const lagging = table({
    title: 'Groups furthest behind',
    empty: 'No groups yet.',
    largestFirst: 'Lag',
    columns: [
      {title: 'Group', value: group => group.group_id, cell: group => groupLink(group.group_id)},
      LAG_COLUMN,
      AGE_COLUMN,
    ],
  });
  const brokers = table({
    id: 'brokers',
    title: 'Brokers',
    columns: [
      {title: 'Broker', value: row => row.id, cell: row => [h('span', row.id), row.controller && badge('controller')]},
      {title: 'State', value: row => row.state, cell: brokerBadges},
      {title: 'Listeners', value: row => Object.values(row.listeners).join(', '), style: 'minor'},
      {title: 'Rack', value: row => row.rack ?? '–', style: 'minor'},
      figureColumn('Leaders', row => row.leaders, count),
      figureColumn('Replicas', row => row.replicas, count, 'minor'),
    ],
  });

  currentUser().then(user => {
    if (user.cluster_operations.includes('describe')) trends.append(...historyCharts(signal, {}, CHARTS));
  });

  // Each has a loop of its own: health must still show while a partition or a coordinator keeps the others waiting.
  const errors = [
    poll(signal, async () => {
      const cluster = await get(['brokers'], {}, signal);
      const live = cluster.brokers.filter(broker => broker.state === 'live').length;
      const expected = cluster.brokers.filter(broker => !isRetired(broker)).length;
      patch(identity, [h('span', `Cluster ${cluster.cluster_id}, as broker ${cluster.node_id} sees it`)]);
      figures.show([
        ['Brokers live', `${cluster.offline == null ? count(null) : live} of ${expected}`, live < expected ? 'warn' : ''],
        ['Topics', count(cluster.topics)],
        ['Partitions', count(cluster.partitions)],
        ['Under-replicated', count(cluster.under_replicated), cluster.under_replicated ? 'warn' : ''],
        ['Offline', count(cluster.offline), cluster.offline ? 'bad' : ''],
      ]);
      brokers.show(cluster.brokers.map(broker => ({...broker, controller: broker.id === cluster.controller})));
    }),
    poll(signal, async () => {
      const topics = (await get(['topics'], {stats: true, sort: 'traffic', limit: TOP}, signal)).topics.filter(topic => !topic.internal);
      const most = largest(topics.map(trafficOf));
      busiest.show(topics.map(topic => ({...topic, share: trafficOf(topic) / most})));
    }),
    poll(signal, () => showGroups(lagging, {sort: 'lag', limit: TOP}, signal)),
  ];

  return [
    heading('Overview', identity),
    h('div.errors', errors),
    figures.element,
    trends,
    h('div.pair', busiest.element, lagging.element),
    brokers.element,
  ];
}
