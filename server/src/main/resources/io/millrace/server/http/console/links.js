import {get} from './api.js';
import {createLink} from './create-link.js';
import {h} from './dom.js';
import {count} from './format.js';
import {lastContact, linkBadge, linkLag, timeLeft} from './link-widgets.js';
import {poll} from './poll.js';
import {figureColumn, table} from './table.js';
import {button, heading, linkLink} from './widgets.js';

/** A figure that is unknown sorts as the worst. */
const worstIfUnknown = (title, figure, cell) =>
  ({title, value: link => (link.state === 'ended' ? null : link[figure] ?? Number.MAX_SAFE_INTEGER), cell, style: 'number'});

export function linksView(_, signal) {
  const list = table({
    id: 'links',
    title: 'All links',
    empty: 'No links yet. One copies a Kafka or Millrace cluster into this one, with every offset.',
    columns: [
      {title: 'Link', value: link => link.name, cell: link => linkLink(link.name)},
      {title: 'State', value: link => link.state, cell: linkBadge},
      {title: 'From', value: link => link.from, style: 'minor'},
      figureColumn('Topics copying', link => link.topics_copying, count, 'minor'),
      figureColumn('Writable', link => link.topics_writable, count, 'minor'),
      worstIfUnknown('Lag', 'lag', linkLag),
      worstIfUnknown('Time left', 'seconds_left', timeLeft),
      worstIfUnknown('Source answered', 'last_contact_seconds', lastContact),
    ],
  });
  const error = poll(signal, async () => list.show((await get(['links'], {}, signal)).links));
  const subtitle = h('p.muted', 'As the controller last reported them.');
  return [heading('Links', subtitle, button('Create link', createLink, 'primary')), error, list.element];
}
