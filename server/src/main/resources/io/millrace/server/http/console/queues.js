import {get, getAll, post} from './api.js';
import {openForm} from './dialog.js';
import {h, patch} from './dom.js';
import {count, duration, plain, plural} from './format.js';
import {address} from './navigation.js';
import {poll} from './poll.js';
import {figureColumn, table} from './table.js';
import {badge, button, heading, stats, topicLink} from './widgets.js';

const DEAD_LETTER_TOPIC = 'errors.deadletterqueue.topic.name';

/** Of a queue, or of one of its partitions. */
const JOB_COLUMNS = [
  figureColumn('Waiting', row => row.waiting, count),
  figureColumn('In flight', row => row.in_flight, count, 'minor'),
  figureColumn('Retrying', row => row.retrying, count, 'minor'),
  figureColumn('Dead', row => row.dead, count),
  figureColumn('Oldest', row => row.oldest_seconds, duration),
];

const nameOf = row => `${row.topic}-${row.partition}`;

const recordLink = ({topic, partition}, offset) => h('a', {href: address('record', {topic, partition, offset})}, plain(offset));

export function queuesView(_, signal) {
  const queueLink = ({group_id: id}) => h('a', {href: address('queue', {id}), title: id}, id);
  const list = table({
    id: 'queues',
    title: 'All queues',
    empty: 'No queues yet. One appears when a worker first asks for jobs.',
    matches: (queue, text) => queue.group_id.toLowerCase().includes(text),
    columns: [
      {title: 'Queue', value: queue => queue.group_id, cell: queue => [queueLink(queue), queue.partitions_at_limit > 0 && badge('at limit', 'warn')]},
      {title: 'Topics', value: queue => queue.topics.join(', '), style: 'minor'},
      ...JOB_COLUMNS,
    ],
  });
  const error = poll(signal, async () => {
    const {queues, complete} = await getAll(['queues'], 'queues', 'after', signal);
    list.show(queues);
    if (!complete) throw new Error('Queues that have no coordinator just now are missing from the list.');
  });
  return [heading('Queues'), error, list.element];
}

export function queueView({id = ''}, signal) {
  const subtitle = h('p.muted');
  const actions = h('div.contents');
  const notices = h('ul.notices');
  const figures = stats();
  const partitions = table({
    id: 'partitions',
    title: 'Partitions',
    empty: 'No worker has asked for jobs yet.',
    largestFirst: 'Waiting',
    matches: (row, text) => nameOf(row).toLowerCase().includes(text),
    columns: [
      {title: 'Partition', value: nameOf, cell: row => [h('span', nameOf(row)), row.at_limit && badge('at limit', 'warn')]},
      ...JOB_COLUMNS,
      {title: 'Oldest job', value: row => row.oldest_offset, cell: row => (row.oldest_offset == null ? '–' : recordLink(row, row.oldest_offset)), style: 'number.minor'},
    ],
  });
  const dead = table({
    id: 'dead',
    title: 'Recent dead jobs',
    empty: 'No job has been given up.',
    largestFirst: 'Offsets',
    pageSize: 10,
    key: run => [nameOf(run), run.first_offset],
    columns: [
      {title: 'Partition', value: nameOf},
      {title: 'Offsets', value: run => run.last_offset, cell: offsetsOf},
      figureColumn('Deliveries', run => run.delivery_count, count),
    ],
  });

  const error = poll(signal, async () => {
    const queue = await get(['queues', id], {}, signal);
    const letters = queue.config?.[DEAD_LETTER_TOPIC];
    const topics = queue.topics.flatMap((name, index) => [index > 0 && ', ', topicLink(name)]);
    patch(subtitle, [h('span', topics.length > 0 && 'Jobs from ', topics, letters && [', with dead letters in ', topicLink(letters)])]);
    // A user who may not see the settings may still redrive.
    patch(actions, [(letters || !queue.config) && button('Redrive', () => redrive(id), 'primary')]);
    patch(notices, [
      queue.dead_letter_problem && h('li.bad', queue.dead_letter_problem),
      queue.archiving > 0 && h('li.warn', `Waiting for a dead letter to be written: ${plural(queue.archiving, 'job')}.`),
      queue.expired > 0 && h('li.warn', `Deleted from the topic before being settled: ${plural(queue.expired, 'job')}.`),
    ]);
    figures.show(JOB_COLUMNS.map(({title, cell}) => [title, cell(queue)]));
    partitions.show(queue.partitions);
    dead.show(queue.partitions.flatMap(({topic, partition, recent_dead}) => recent_dead.map(run => ({topic, partition, ...run}))));
  });
  return [heading(id, subtitle, actions), error, notices, figures.element, partitions.element, dead.element];
}

/** A run of several jobs leads to the list of records from its first. */
function offsetsOf({topic, partition, first_offset, last_offset}) {
  if (first_offset === last_offset) return recordLink({topic, partition}, first_offset);
  return h('a', {href: address('records', {topic, partition, offset: first_offset})}, `${first_offset}–${last_offset}`);
}

function redrive(id) {
  const progress = h('p.outcome.muted', {role: 'status'});
  openForm({
    title: `Redrive ${id}?`,
    action: 'Redrive',
    once: true,
    content: [
      h('p', 'Each dead letter of this queue that has not gone back before is written to its partition as a new job. ',
        'Every other group that reads the topic gets it too. This cannot be undone.'),
      progress,
    ],
    async submit() {
      let [redriven, skipped] = [0, 0];
      for (let step = {more: true}; step.more && progress.isConnected; ) {
        step = await post(['queues', id, 'redrive'], {before: step.before});
        redriven += step.redriven;
        skipped += step.skipped;
        progress.textContent = step.more ? `Sent back ${plural(redriven, 'job')} so far.` : '';
      }
      return `Sent back ${plural(redriven, 'job')}${skipped ? `, and passed over ${plural(skipped, 'letter')} of other groups or without a job` : ''}.`;
    },
  });
}
