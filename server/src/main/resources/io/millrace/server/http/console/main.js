// Shows the view that the address names. A view is a function of its parameters and a signal that aborts on leaving it.
import {accessView} from './access.js';
import {brokersView} from './brokers.js';
import {eventsView} from './events.js';
import {groupView} from './group.js';
import {groupsView} from './groups.js';
import {watchHealth} from './health.js';
import {keysView} from './keys.js';
import {linkView} from './link.js';
import {linksView} from './links.js';
import {ifAllowed, watchLogin} from './login.js';
import {here, keepScroll} from './navigation.js';
import {overview} from './overview.js';
import {queueView, queuesView} from './queues.js';
import {recordView} from './record.js';
import {recordsView} from './records.js';
import {brokerSettingsView, topicSettingsView} from './settings.js';
import {topicView} from './topic.js';
import {topicsView} from './topics.js';

/** Each view, and the section of the menu that it belongs to. */
const VIEWS = new Map([
  ['topics', [topicsView, 'topics']],
  ['topic', [topicView, 'topics']],
  ['topic-settings', [topicSettingsView, 'topics']],
  ['keys', [keysView, 'topics']],
  ['records', [recordsView, 'records']],
  ['record', [recordView, 'records']],
  ['groups', [groupsView, 'groups']],
  ['group', [groupView, 'groups']],
  ['queues', [queuesView, 'queues']],
  ['queue', [queueView, 'queues']],
  ['balance', [brokersView, 'brokers']],
  ['broker-settings', [brokerSettingsView, 'brokers']],
  ['events', [eventsView, 'events']],
  ['access', [accessView, 'access']],
  ['links', [linksView, 'links']],
  ['link', [linkView, 'links']],
]);

let visit;

function navigate() {
  visit?.abort();
  visit = new AbortController();
  const {view: name, parameters} = here();
  const [view, section] = VIEWS.get(name) ?? [overview, 'overview'];
  const main = document.querySelector('main');
  main.replaceChildren(...view(parameters, visit.signal));
  for (const link of document.querySelectorAll('nav a')) link.ariaCurrent = link.dataset.section === section ? 'page' : null;
  document.title = `${document.querySelector('h1').textContent} · Millrace`;
  keepScroll(main, visit.signal);
}

watchLogin();
watchHealth();
for (const link of document.querySelectorAll('nav a[data-needs]')) ifAllowed(link.dataset.needs, link);
addEventListener('popstate', navigate);
navigate();
