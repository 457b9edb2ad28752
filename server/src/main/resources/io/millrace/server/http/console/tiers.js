// Where the records of a topic with remote storage are. For any other topic it shows nothing.
import {h} from './dom.js';
import {bytes, duration, largest, plain, total} from './format.js';
import {figureColumn, table} from './table.js';
import {stats} from './widgets.js';

export function tierSection() {
  const figures = stats();
  const list = table({
    id: 'tiers',
    title: 'Remote storage',
    largestFirst: 'To upload',
    pageSize: 10,
    columns: [
      {title: 'Partition', value: row => row.partition},
      figureColumn('On disk from', row => row.local_start_offset, plain, 'minor'),
      figureColumn('Uploaded before', row => row.tiered_end_offset, plain, 'minor'),
      figureColumn('Local', row => row.local_bytes, bytes, 'minor'),
      figureColumn('Remote', row => row.remote_bytes, bytes),
      figureColumn('To upload', row => row.upload_lag_bytes, bytes),
      {title: 'Last error', value: row => row.last_error ?? '', cell: row => h('span.bad', row.last_error), style: 'wrap'},
    ],
  });
  const element = h('div.contents', {hidden: true}, figures.element, list.element);

  function show({tiered, partitions}) {
    element.hidden = !tiered;
    if (!tiered) return;
    const rows = partitions.map(({partition, tier}) => ({partition, ...tier}));
    const all = figure => rows.map(row => row[figure] ?? null);
    const waits = all('upload_lag_seconds');
    const failing = rows.filter(row => row.last_error).length;
    figures.show([
      ['On the leaders’ disks', bytes(total(all('local_bytes')))],
      ['In remote storage', bytes(total(all('remote_bytes')))],
      ['To upload', bytes(total(all('upload_lag_bytes'))), failing ? 'bad' : ''],
      ['Uploads behind by', duration(waits.includes(null) ? null : largest(waits)), failing ? 'bad' : ''],
    ]);
    list.show(rows);
  }

  return {element, show};
}
