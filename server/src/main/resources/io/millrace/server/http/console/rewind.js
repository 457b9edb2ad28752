import {post} from './api.js';
import {openForm} from './dialog.js';
import {h} from './dom.js';
import {count, plain, plural} from './format.js';
import {figureColumn, table} from './table.js';
import {choice, epochMsOf, field, reveal, timeField} from './widgets.js';

/** Two steps: choose where to, then see what a dry run says would move and confirm it. */
export function rewind(group) {
  const topics = [...new Set(group.partitions.map(row => row.topic))];
  const to = choice('to', [['earliest', 'The oldest record'], ['time', 'A time'], ['offset', 'An offset'], ['latest', 'The end']]);
  const time = timeField('Time, in your zone', {name: 'timestamp', required: true});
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
      confirm(group.group_id, await post(['rewind'], {group_id: group.group_id, ...targetOf(values), dry_run: true}));
    },
  });
}

function targetOf({topic, to, timestamp, partition, offset}) {
  if (to === 'offset') {
    if (!topic) throw new Error('An offset belongs to one topic. Choose it.');
    return {offsets: {[`${topic}-${Number(partition)}`]: Number(offset)}};
  }
  return {topic: topic || undefined, ...(to === 'time' ? {timestamp: epochMsOf(timestamp)} : {to})};
}

/** It applies the offsets that it shows. Asking again for the end, or for a time, could give others. */
function confirm(group_id, {offsets, committed, replayed, skipped, exact}) {
  const moves = Object.entries(offsets).map(([name, to]) => ({name, from: committed[name], to}));
  const bound = records => (exact || records === 0 ? '' : 'up to ');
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
    title: `Rewind ${group_id}?`,
    action: 'Rewind',
    destroys: skipped > 0,
    content: [h('p', `The group will read ${bound(replayed)}${plural(replayed, 'record')} again and skip ${bound(skipped)}${count(skipped)}.`), preview.element],
    async submit() {
      await post(['rewind'], {group_id, offsets});
    },
  });
}
