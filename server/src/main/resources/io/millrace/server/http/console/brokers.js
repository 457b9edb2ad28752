import {get, post, remove} from './api.js';
import {confirmFirst} from './dialog.js';
import {h, patch} from './dom.js';
import {bytes, count, plural} from './format.js';
import {ifAllowed} from './login.js';
import {address} from './navigation.js';
import {poll} from './poll.js';
import {actionColumn, figureColumn, table} from './table.js';
import {badge, brokerBadges, button, heading, meter, stats, topicLink} from './widgets.js';

/** How far the broker furthest from the mean is from it, among those that are to stay. */
function unevenness(brokers, figure) {
  const values = brokers.filter(broker => !broker.draining).map(broker => broker[figure]);
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return `${Math.round(100 * (Math.max(...values.map(value => Math.abs(value - mean))) / mean || 0))}%`;
}

function drain({id, replicas}) {
  const effect = `Its ${plural(replicas, 'replica')} will be copied to other brokers, and then deleted from it. It gets no new ones until it is undrained.`;
  confirmFirst(`Drain broker ${id}?`, 'Drain', [effect], () => post(['brokers', id, 'drain']), {destroys: false});
}

function undrain({id}) {
  confirmFirst(`Undrain broker ${id}?`, 'Undrain', ['It will take its share of replicas again.'], () => remove(['brokers', id, 'drain']), {destroys: false});
}

function unpin(name) {
  confirmFirst(`Unpin ${name}?`, 'Unpin', ['The balancer may then move its replicas.'], () => remove(['topics', name, 'pin']), {destroys: false});
}

const settingsLink = (text, id) => ifAllowed('describe_configs', h('a.button', {href: address('broker-settings', {id})}, text));

function copied({copied_bytes, size_bytes}) {
  if (copied_bytes == null || size_bytes == null) return '–';
  return meter(Math.min(1, copied_bytes / size_bytes), `${bytes(copied_bytes)} of ${bytes(size_bytes)}`);
}

const strandedNotice = ({id, stranded}) => h('li.bad',
  `The drain of broker ${id} is stuck: ${plural(stranded, 'partition')} on it cannot be copied for want of a leader. Start a broker that has them, or delete their topics.`);

export function brokersView(_, signal) {
  let brokers = [];
  const shareColumn = (title, figure, format, style = 'minor') => ({
    title,
    style,
    value: broker => broker[figure],
    cell: broker => meter(broker[figure] / Math.max(...brokers.map(other => other[figure])), format(broker[figure])),
  });

  const notices = h('ul.notices');
  const figures = stats();
  const shares = table({
    id: 'brokers',
    title: 'Shares',
    columns: [
      {title: 'Broker', value: broker => broker.id},
      {title: 'State', value: broker => broker.state, cell: brokerBadges},
      {title: 'Rack', value: broker => broker.rack ?? '–', style: 'minor'},
      shareColumn('Replicas', 'replicas', count, ''),
      shareColumn('Leaders', 'leaders', count),
      shareColumn('Disk', 'disk_bytes', bytes),
      shareColumn('Traffic/s', 'bytes_per_second', bytes),
      actionColumn(broker => [
        settingsLink('Settings', broker.id),
        ifAllowed('alter', broker.draining ? button('Undrain', () => undrain(broker)) : button('Drain', () => drain(broker))),
      ]),
    ],
  });
  const moves = table({
    id: 'moves',
    title: 'Moves under way',
    key: move => [move.topic, move.partition],
    empty: 'Nothing is being moved.',
    columns: [
      {title: 'Topic', value: move => move.topic, cell: move => topicLink(move.topic)},
      figureColumn('Partition', move => move.partition, count),
      {title: 'Replicas', cell: move => `${move.from.join(', ')} → ${move.to.join(', ')}`, style: 'minor'},
      {title: 'Cause', value: move => move.cause, style: 'minor'},
      {title: 'Copied', cell: copied, style: 'minor'},
      {title: 'State', value: move => Number(move.stuck), cell: move => [move.stuck && badge('stuck', 'bad'), ` ${move.reason}`], style: 'wrap'},
    ],
  });
  const pinned = table({
    id: 'pinned',
    title: 'Placed by hand, and left alone',
    empty: 'No topic is pinned.',
    pageSize: 10,
    columns: [{title: 'Topic', value: name => name, cell: topicLink}, actionColumn(name => ifAllowed('alter', button('Unpin', () => unpin(name))))],
  });

  const error = poll(signal, async () => {
    const balance = await get(['balance'], {limit: 1000}, signal);
    brokers = balance.brokers;
    patch(notices, brokers.filter(broker => broker.draining && broker.stranded > 0).map(strandedNotice));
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
  return [heading('Brokers', subtitle, settingsLink('Settings of all brokers')), error, notices, figures.element, shares.element, moves.element, pinned.element];
}
