// Each passes the id of the topic that the page showed, so that none touches a later topic of the same name.
import {post, remove} from './api.js';
import {confirmFirst, openForm, optionalNumber} from './dialog.js';
import {h} from './dom.js';
import {bytes, count, plural, total} from './format.js';
import {leaveFor} from './navigation.js';
import {choice, epochMsOf, field, reveal, timeField} from './widgets.js';

export const offsetsIn = row => (row.start_offset == null || row.end_offset == null ? null : row.end_offset - row.start_offset);

export function addPartitions({name, id, partition_count}) {
  openForm({
    title: `Add partitions to ${name}`,
    action: 'Add',
    content: [
      h('p', `It has ${count(partition_count)}. Partitions cannot be removed, and many keys will go to another one from now on, `,
        'so their new records are not in order with their old ones.'),
      field('Partitions in all', h('input', {name: 'count', type: 'number', min: partition_count + 1, required: true})),
    ],
    async submit(values) {
      await post(['topics', name, 'partitions'], {count: Number(values.count), topic_id: id});
    },
  });
}

export function deleteRecords({name, id}) {
  const route = ['topics', name, 'delete-records'];
  const which = choice('which', [['time', 'Those before a time'], ['offset', 'Those before an offset'], ['all', 'All']]);
  const time = timeField('Time, in your zone', {name: 'before', required: true});
  const offset = field('Offset', h('input', {name: 'offset', type: 'number', min: 0, required: true}));
  reveal(which, {time: [time], offset: [offset]});
  openForm({
    title: `Delete records of ${name}`,
    action: 'Preview',
    content: [field('Records', which), time, offset, field('Partition', h('input', {name: 'partition', type: 'number', min: 0, placeholder: 'All'}))],
    async submit(values) {
      const {offsets, records, exact} = await post(route, {...boundOf(name, values), topic_id: id, dry_run: true});
      const loss = `${exact ? '' : 'Up to '}${plural(records, 'record')} in ${plural(Object.keys(offsets).length, 'partition')} will be deleted.`;
      confirmFirst(`Delete records of ${name}?`, 'Delete', [loss, 'Groups that have not read them never will. This cannot be undone.'],
        () => post(route, {offsets, topic_id: id}));
    },
  });
}

function boundOf(name, {which, before, offset, partition}) {
  if (which !== 'offset') return {before: which === 'all' ? 'latest' : epochMsOf(before), partition: optionalNumber(partition)};
  if (partition === '') throw Object.assign(new Error('An offset belongs to one partition. Give it.'), {field: 'partition'});
  return {offsets: {[`${name}-${Number(partition)}`]: Number(offset)}};
}

export function deleteTopic({name, id, partitions}) {
  const [offsets, size] = [total(partitions.map(offsetsIn)), total(partitions.map(row => row.size_bytes))];
  const amount = (offsets == null ? 'all its records' : `up to ${plural(offsets, 'record')}`) + (size == null ? '' : ` (${bytes(size)})`);
  openForm({
    title: `Delete ${name}?`,
    action: 'Delete',
    destroys: true,
    content: [
      h('p', `Its ${plural(partitions.length, 'partition')} will be deleted with ${amount}, and so will every group’s offsets in it. This cannot be undone.`),
      field('Type the topic’s name to confirm', h('input', {name: 'name', required: true})),
    ],
    async submit(values) {
      if (values.name.trim() !== name) throw Object.assign(new Error('That is not the topic’s name. Nothing was deleted.'), {field: 'name'});
      await remove(['topics', name], {topic_id: id});
      leaveFor('topics');
    },
  });
}
