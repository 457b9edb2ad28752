import {get} from './api.js';
import {h} from './dom.js';
import {count, time} from './format.js';
import {poll} from './poll.js';
import {table} from './table.js';
import {badge, heading, topicLink} from './widgets.js';

const PERIOD_MS = 3000;
const LIMIT = 2500;

const KINDS = {broker: 'broker', controller: 'controller', election: 'election', isr: 'ISR', move: 'move'};

function subjectOf({topic, partitions, partition_count}) {
  const more = partition_count - partitions.length;
  return topic && [topicLink(topic), h('span.muted', ` ${partitions.join(', ')}${more ? ` and ${count(more)} more` : ''}`)];
}

/** Recent events, of one topic if the query names it. */
export function eventTable(signal, query, pageSize) {
  const list = table({
    id: 'events',
    title: 'Recent events',
    empty: 'No election, ISR change or move has been seen.',
    largestFirst: 'Time',
    pageSize,
    key: event => [event.time, event.topic, event.change, event.reason],
    matches: (event, text) => [event.kind, event.topic, event.change, event.reason].join(' ').toLowerCase().includes(text),
    columns: [
      {title: 'Time', value: event => event.time, cell: event => time(event.time).slice(0, -4), style: 'muted.stamp'},
      {title: 'Kind', value: event => event.kind, cell: event => badge(KINDS[event.kind]), style: 'minor'},
      {title: 'Partitions', value: event => event.topic ?? '', cell: subjectOf, style: 'wrap'},
      {title: 'Change and reason', cell: event => [h('div', event.change), h('div.muted', event.reason)], style: 'wrap'},
    ],
  });
  const error = poll(signal, async () => list.show((await get(['events'], {...query, limit: LIMIT}, signal)).events), PERIOD_MS);
  return {element: list.element, error};
}

export function eventsView(_, signal) {
  const {element, error} = eventTable(signal, {}, 50);
  return [heading('Events', h('p.muted', 'Elections, ISR changes, moves, and brokers that came and went.')), error, element];
}
