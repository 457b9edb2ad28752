import {get} from './api.js';
import {deleteLink, failOver, promote} from './cut-over.js';
import {h, patch} from './dom.js';
import {count, percent, plural} from './format.js';
import {LINK_STATES, findings, lastContact, linkLag, timeLeft} from './link-widgets.js';
import {poll} from './poll.js';
import {figureColumn, table} from './table.js';
import {verify} from './verify-link.js';
import {badge, button, card, heading, meter, stats, topicLink} from './widgets.js';

/** A topic that is writable has no lag. */
const lagRank = topic => (topic.state === 'writable' ? null : topic.lag ?? Number.MAX_SAFE_INTEGER);

function progressOf({lag, last_known_lag, source_offsets}) {
  if (lag == null) {
    const last = last_known_lag == null ? '' : `. The link was ${plural(last_known_lag, 'offset')} behind when last known.`;
    return meter(0, `Unknown${last}`);
  }
  // Rounded down, so that 100% means all.
  const copied = lag === 0 ? 1 : Math.floor(1000 * (1 - lag / source_offsets)) / 1000;
  return meter(copied, `${percent(copied)} of ${plural(source_offsets, 'offset')}`);
}

export function linkView({name = ''}, signal) {
  const source = h('p.muted');
  // They do not wait for the first status, which is slow to come when the source is lost.
  const whileActive = [button('Verify', () => verify(name)), button('Fail over', () => failOver(name)), button('Promote', () => promote(name), 'primary')];
  const found = findings();
  const figures = stats();
  const copied = h('div.contents');
  const progress = card('Copied', null, copied);
  progress.hidden = true;
  const topics = table({
    id: 'topics',
    title: 'Topics',
    empty: 'The link has no topics that you may see.',
    largestFirst: 'Lag',
    matches: (topic, text) => topic.name.toLowerCase().includes(text),
    columns: [
      {title: 'Topic', value: topic => topic.name, cell: topic => topicLink(topic.name)},
      {title: 'State', value: topic => topic.state, cell: ({state}) => badge(state, state === 'writable' ? 'good' : 'muted')},
      figureColumn('Partitions', topic => topic.partitions, count),
      {title: 'Lag', value: lagRank, cell: topic => (topic.state === 'writable' ? '–' : linkLag(topic)), style: 'number'},
    ],
  });

  const error = poll(signal, async () => {
    const link = await get(['links', name], {}, signal);
    for (const element of [...whileActive, progress]) element.hidden = link.state === 'ended';
    patch(source, [h('span', `From ${link.from}, cluster ${link.source_cluster_id}`)]);
    found.show(link);
    figures.show([
      ['State', ...LINK_STATES[link.state]],
      ['Lag, in offsets', linkLag(link)],
      ['Time left', timeLeft(link)],
      ['Source answered', lastContact(link)],
      ['Topics copying', count(link.topics_copying)],
      ['Topics writable', count(link.topics_writable)],
    ]);
    patch(copied, [progressOf(link)]);
    topics.show(link.topics);
  });

  return [
    heading(name, source, button('Delete', () => deleteLink(name)), ...whileActive),
    error,
    found.element,
    figures.element,
    progress,
    topics.element,
  ];
}
