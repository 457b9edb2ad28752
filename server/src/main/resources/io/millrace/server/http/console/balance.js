import {get} from './api.js';
import {h} from './dom.js';
import {bytes, count} from './format.js';
import {poll} from './poll.js';
import {figureColumn, table} from './table.js';
import {brokerBadges, heading, meter, stats, topicLink} from './widgets.js';

/** How far the broker furthest from the mean is from it, among those that are to stay. */
function unevenness(brokers, figure) {
  const values = brokers.filter(broker => !broker.draining).map(broker => broker[figure]);
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return `${Math.round(100 * (Math.max(...values.map(value => Math.abs(value - mean))) / mean || 0))}%`;
}

export function balanceView(_, signal) {
  let brokers = [];
  const shareColumn = (title, figure, format) => ({
    title,
    value: broker => broker[figure],
    cell: broker => meter(broker[figure] / Math.max(...brokers.map(other => other[figure])), format(broker[figure])),
  });

  const figures = stats();
  const shares = table({
    title: 'Brokers',
    columns: [
      {title: 'Broker', value: broker => broker.id},
      {title: 'State', value: broker => broker.state, cell: brokerBadges},
      {title: 'Rack', value: broker => broker.rack ?? '–'},
      shareColumn('Replicas', 'replicas', count),
      shareColumn('Leaders', 'leaders', count),
      shareColumn('Disk', 'disk_bytes', bytes),
      shareColumn('Traffic/s', 'bytes_per_second', bytes),
    ],
  });
  const moves = table({
    title: 'Moves under way',
    empty: 'Nothing is being moved.',
    columns: [
      {title: 'Topic', value: move => move.topic, cell: move => topicLink(move.topic)},
      figureColumn('Partition', move => move.partition, count),
      {title: 'From', value: move => move.from.join(', ')},
      {title: 'To', value: move => move.to.join(', ')},
      {title: 'Still copying', value: move => move.copying.join(', ') || '–'},
      {title: 'Cause', value: move => move.cause},
    ],
  });
  const pinned = table({
    title: 'Placed by hand, and left alone',
    empty: 'No topic is pinned.',
    pageSize: 10,
    columns: [{title: 'Topic', value: name => name, cell: topicLink}],
  });

  const error = poll(signal, async () => {
    const balance = await get(['balance'], {limit: 1000}, signal);
    brokers = balance.brokers;
    figures.show([
      ['Replicas off even', unevenness(brokers, 'replicas')],
      ['Leaders off even', unevenness(brokers, 'leaders')],
      ['Moves', count(balance.moving)],
    ]);
    shares.show(brokers);
    moves.show(balance.moves);
    pinned.show(balance.pinned);
  });
  const subtitle = h('p.muted', 'Disk and traffic are as each broker last reported them. A single broker reports none.');
  return [heading('Balance', subtitle), error, figures.element, shares.element, moves.element, pinned.element];
}
