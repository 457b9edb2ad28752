import {getGroups} from './api.js';
import {count, duration} from './format.js';
import {poll} from './poll.js';
import {figureColumn, table} from './table.js';
import {badge, groupLink, heading} from './widgets.js';

const STATE_TONES = {stable: 'good', empty: 'muted'};

export function groupsView(_, signal) {
  const list = table({
    title: 'All groups',
    empty: 'No groups yet. One appears when a consumer subscribes.',
    matches: (group, text) => group.group_id.toLowerCase().includes(text),
    columns: [
      {title: 'Group', value: group => group.group_id, cell: group => groupLink(group.group_id)},
      {title: 'State', value: group => group.state, cell: ({state}) => badge(state, STATE_TONES[state.toLowerCase()] ?? 'warn')},
      {title: 'Topics', value: group => group.topics.join(', ')},
      figureColumn('Members', group => group.members, count),
      figureColumn('Lag', group => group.lag, count),
      figureColumn('Behind by', group => group.lag_seconds, duration),
    ],
  });
  return [heading('Groups'), poll(signal, async () => list.show(await getGroups(signal))), list.element];
}
