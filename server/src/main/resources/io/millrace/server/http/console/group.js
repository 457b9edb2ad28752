import {get, remove} from './api.js';
import {historyCharts} from './chart.js';
import {confirmFirst} from './dialog.js';
import {h, patch} from './dom.js';
import {compact, count, largest, plain, plural} from './format.js';
import {address, leaveFor} from './navigation.js';
import {poll} from './poll.js';
import {rewind} from './rewind.js';
import {figureColumn, table} from './table.js';
import {AGE_COLUMN, button, heading, lagRank, lagText, meter, stats} from './widgets.js';

const nameOf = row => `${row.topic}-${row.partition}`;

/** Leads to the next record that the group will read. */
const partitionLink = row =>
  h('a', {href: address('records', {topic: row.topic, partition: row.partition, offset: row.committed ?? 0})}, nameOf(row));

function deleteGroup({group_id, partitions}) {
  const committed = partitions.filter(row => row.committed != null);
  const topics = [...new Set(committed.map(row => row.topic))].join(', ');
  const loss = `Its offsets in ${plural(committed.length, 'partition')}${topics && ` of ${topics}`} will be deleted.`;
  confirmFirst(`Delete ${group_id}?`, 'Delete', [loss, 'A consumer that joins it later starts afresh. This cannot be undone.'], async () => {
    await remove(['groups', group_id]);
    leaveFor('groups');
  });
}

export function groupView({id = ''}, signal) {
  let group;
  const protocol = h('p.muted');
  const rewindButton = button('Rewind', () => rewind(group), 'primary');
  const deleteButton = button('Delete', () => deleteGroup(group));
  rewindButton.disabled = deleteButton.disabled = true;
  const figures = stats();
  const [historyError, charts] = historyCharts(signal, {group_id: id}, [['Lag', 'lag', compact]]);
  const members = table({
    id: 'members',
    title: 'Members',
    empty: 'No consumer is connected.',
    pageSize: 10,
    columns: [
      {title: 'Member', value: member => member.member_id},
      {title: 'Client', value: member => member.client_id, style: 'minor'},
      {title: 'Host', value: member => member.host, style: 'minor'},
      figureColumn('Partitions', member => member.partitions.length, count),
    ],
  });
  const partitions = table({
    id: 'partitions',
    title: 'Partitions',
    empty: 'Nothing is assigned or committed.',
    largestFirst: 'Lag',
    matches: (row, text) => nameOf(row).toLowerCase().includes(text),
    columns: [
      {title: 'Partition', value: nameOf, cell: partitionLink},
      {title: 'Lag', value: lagRank, cell: row => meter(row.ofWorst, lagText(row))},
      AGE_COLUMN,
      figureColumn('Committed', row => row.committed, plain, 'minor'),
      figureColumn('End offset', row => row.end_offset, plain, 'minor'),
      {title: 'Member', value: row => row.member_id ?? '–', style: 'minor'},
    ],
  });

  const error = poll(signal, async () => {
    group = await get(['groups', id], {}, signal);
    rewindButton.disabled = group.partitions.length === 0;
    deleteButton.disabled = false;
    const assignor = group.assignor ? `, ${group.assignor} assignor` : '';
    patch(protocol, [h('span', `Coordinated by broker ${group.coordinator}, ${group.type} protocol${assignor}`)]);
    figures.show([
      ['State', group.state],
      ['Members', count(group.members.length)],
      ['Partitions', count(group.partitions.length)],
      ['Lag', lagText(group), group.lag_stale ? 'warn' : ''],
      ['Behind by', AGE_COLUMN.cell(group)],
    ]);
    members.show(group.members);
    const worst = largest(group.partitions.map(row => row.lag));
    partitions.show(group.partitions.map(row => ({...row, ofWorst: row.lag / worst})));
  });

  return [
    heading(id, protocol, deleteButton, rewindButton),
    h('div.errors', error, historyError),
    figures.element,
    charts,
    members.element,
    partitions.element,
  ];
}
