// Shows the view that the address names. A view is a function of its parameters and a signal that aborts on leaving it.
import {get} from './api.js';
import {balanceView} from './balance.js';
import {patch} from './dom.js';
import {groupView} from './group.js';
import {groupsView} from './groups.js';
import {watchLogin} from './login.js';
import {overview} from './overview.js';
import {poll} from './poll.js';
import {recordsView} from './records.js';
import {topicView} from './topic.js';
import {topicsView} from './topics.js';
import {badge, healthBadge, isRetired} from './widgets.js';

const VIEWS = new Map([
  ['topics', [topicsView, 'topics']],
  ['topic', [topicView, 'topics']],
  ['groups', [groupsView, 'groups']],
  ['group', [groupView, 'groups']],
  ['records', [recordsView, 'records']],
  ['balance', [balanceView, 'balance']],
]);

let visit;

function navigate() {
  visit?.abort();
  visit = new AbortController();
  const [name, query] = location.hash.slice(2).split('?');
  const [view, section] = VIEWS.get(name) ?? [overview, 'overview'];
  document.querySelector('main').replaceChildren(...view(Object.fromEntries(new URLSearchParams(query)), visit.signal));
  for (const link of document.querySelectorAll('nav a')) link.ariaCurrent = link.dataset.section === section ? 'page' : null;
  document.title = `${document.querySelector('h1').textContent} · Millrace`;
  scrollTo(0, 0);
}

function clusterBadge(cluster) {
  if (cluster.offline) return healthBadge(cluster);
  if (cluster.controller == null) return badge('No controller', 'bad');
  const down = cluster.brokers.filter(broker => broker.state === 'down' && !isRetired(broker)).length;
  return down ? badge(`${down} of ${cluster.brokers.length} brokers down`, 'warn') : healthBadge(cluster);
}

watchLogin();
addEventListener('hashchange', navigate);
navigate();
poll(new AbortController().signal, async () => {
  const health = await get(['brokers']).then(clusterBadge, () => badge('Unreachable', 'bad'));
  patch(document.getElementById('health'), [health]);
});
