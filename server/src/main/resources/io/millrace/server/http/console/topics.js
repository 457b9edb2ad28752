import {get} from './api.js';
import {createTopic} from './create-topic.js';
import {bytes, count, rate} from './format.js';
import {poll} from './poll.js';
import {figureColumn, table} from './table.js';
import {badge, button, heading, topicBadge, topicLink, trafficOf} from './widgets.js';

const nameCell = topic => [topicLink(topic.name), topic.internal && badge('internal'), topic.link && badge('read-only copy')];

export function topicsView(_, signal) {
  const list = table({
    id: 'topics',
    title: 'All topics',
    empty: 'No topics yet. Create one, or let a producer do it.',
    remote: true,
    columns: [
      {title: 'Topic', value: topic => topic.name, cell: nameCell, sort: 'name'},
      {title: 'Health', cell: topicBadge, style: 'minor'},
      figureColumn('Partitions', topic => topic.partitions, count, 'minor'),
      figureColumn('Replicas', topic => topic.replication_factor, count, 'minor'),
      figureColumn('Offsets', topic => topic.records, count, 'minor'),
      figureColumn('Records in/s', topic => topic.records_in_per_second, rate, 'minor'),
      {...figureColumn('Size', topic => topic.size_bytes, bytes), sort: 'size'},
      {...figureColumn('Traffic/s', trafficOf, bytes), sort: 'traffic'},
    ],
  });
  const error = poll(signal, async () => {
    const {topics, total} = await get(['topics'], {stats: true, ...list.query()}, signal);
    list.show(topics, total);
  });
  return [heading('Topics', null, button('Create topic', createTopic, 'primary')), error, list.element];
}
