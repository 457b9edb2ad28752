import {get, post} from './api.js';
import {openForm} from './dialog.js';
import {h} from './dom.js';
import {count, plain, plural} from './format.js';
import {figureColumn, table} from './table.js';
import {choice, field, reveal} from './widgets.js';

/** Two steps: choose where to, then see what a dry run says would move and confirm it. */
export function rewind(group) {
  const topics = [...new Set(group.partitions.map(row => row.topic))];
  const to = choice('to', [['earliest', 'The oldest record'], ['time', 'A time'], ['offset', 'An offset'], ['latest', 'The end']]);
  const time = field('Time, in your zone', h('input', {name: 'timestamp', type: 'datetime-local', step: 1, required: true}));
  const number = name => h('input', {name, type: 'number', min: 0, required: true});
  const position = [field('Partition', number('partition')), field('Offset', number('offset'))];
  reveal(to, {time: [time], offset: position});
  const everyTopic = topics.length === 1 ? [] : [['', 'All of the group’s topics']];
  const topic = choice('topic', [...everyTopic, ...topics.map(name => [name, name])]);

  openForm({
    title: `Rewind ${group.group_id}`,
    action: 'Preview',
    content: [field('Topic', topic), field('Move to', to), time, ...position],
    async submit(values) {
      const request = {group_id: group.group_id, ...targetOf(values)};
      const {offsets} = await post('rewind', {...request, dry_run: true});
      confirm(await get(['groups', group.group_id]), request, offsets);
    },
  });
}

function targetOf({topic, to, timestamp, partition, offset}) {
  if (to === 'offset') {
    if (!topic) throw new Error('An offset belongs to one topic. Choose it.');
    return {offsets: {[`${topic}-${Number(partition)}`]: Number(offset)}};
  }
  return {topic: topic || undefined, ...(to === 'time' ? {timestamp: new Date(timestamp).getTime()} : {to})};
}

function confirm(group, request, offsets) {
  const committed = new Map(group.partitions.map(row => [`${row.topic}-${row.partition}`, row.committed]));
  const moves = Object.entries(offsets).map(([name, to]) => ({name, from: committed.get(name), to}));
  const distance = sign => moves.reduce((sum, {from, to}) => sum + Math.max(0, sign * ((from ?? to) - to)), 0);
  const preview = table({
    title: plural(moves.length, 'partition'),
    pageSize: 6,
    columns: [
      {title: 'Partition', value: move => move.name},
      figureColumn('From', move => move.from, plain),
      figureColumn('To', move => move.to, plain),
    ],
  });
  preview.show(moves);
  openForm({
    title: `Rewind ${group.group_id}?`,
    action: 'Rewind',
    content: [h('p', `The group will read ${plural(distance(1), 'record')} again and skip ${count(distance(-1))}.`), preview.element],
    async submit() {
      await post('rewind', request);
    },
  });
}
