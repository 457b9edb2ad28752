import {get} from './api.js';
import {count} from './format.js';
import {poll} from './poll.js';
import {figureColumn, table} from './table.js';
import {AGE_COLUMN, LAG_COLUMN, badge, groupLink, heading} from './widgets.js';

const STATE_TONES = {stable: 'good', empty: 'muted'};

/** Fills a table with groups, and then fails if some are missing. */
export async function showGroups(list, query, signal) {
  const {groups, total, complete} = await get(['groups'], query, signal);
  list.show(groups, total);
  if (!complete) throw new Error('Groups that have no coordinator just now are missing from the list.');
}

export function groupsView(_, signal) {
  const list = table({
    id: 'groups',
    title: 'All groups',
    empty: 'No groups yet. One appears when a consumer subscribes.',
    remote: true,
    columns: [
      {title: 'Group', value: group => group.group_id, cell: group => groupLink(group.group_id), sort: 'name'},
      {title: 'State', cell: ({state}) => badge(state, STATE_TONES[state.toLowerCase()] ?? 'warn'), style: 'minor'},
      {title: 'Topics', cell: group => group.topics.join(', '), style: 'minor'},
      figureColumn('Members', group => group.members, count, 'minor'),
      {...LAG_COLUMN, sort: 'lag'},
      AGE_COLUMN,
    ],
  });
  return [heading('Groups'), poll(signal, () => showGroups(list, list.query(), signal)), list.element];
}
