// The three ways to make a link's topics writable. Each says what will happen, asks, and then says what did.
import {get, post, remove} from './api.js';
import {openForm} from './dialog.js';
import {h} from './dom.js';
import {plural} from './format.js';
import {findings, lastContact, someOf, topicsField} from './link-widgets.js';
import {leaveFor} from './navigation.js';
import {field} from './widgets.js';

const ENDING = 'This cannot be undone. With no topics named, the link ends and forgets the source’s settings.';

export function promote(name) {
  ask({
    title: `Promote ${name}?`,
    action: 'Promote',
    content: [
      h('p', 'Stop the source’s producers and consumers first. If everything is copied and the source stays still, the topics become writable ',
        'and are never copied again. What is written to the source after that stays there.'),
      h('p', ENDING),
      topicsField(),
      field('Seconds that the source must be still', h('input', {name: 'still', type: 'number', min: 1, max: 30, value: 6, required: true})),
    ],
    send: ({topics, still}) => post(['links', name, 'promote'], {topics: topics || undefined, still_ms: 1000 * still}),
  });
}

export function failOver(name) {
  ask({
    title: `Fail over ${name}?`,
    action: 'Fail over',
    content: [
      h('p', 'This is for a source that is lost. The topics become writable as they are, without the records that are not copied yet, ',
        'and open transactions are aborted.'),
      lagWarning(name),
      h('p', ENDING),
      topicsField(),
    ],
    send: ({topics}) => post(['links', name, 'failover'], {topics: topics || undefined}),
  });
}

export function deleteLink(name) {
  ask({
    title: `Delete ${name}?`,
    action: 'Delete',
    content: [
      h('p', 'The link is forgotten, and its topics stay. Those that it still copies become writable as they are, without the records ',
        'that are not copied yet, and their open transactions are aborted. This cannot be undone.'),
      lagWarning(name),
    ],
    async send() {
      const result = await remove(['links', name]);
      leaveFor('links');
      return {...result, title: `Deleted ${name}`};
    },
  });
}

/** From the list, which answers without asking the source. */
function lagWarning(name) {
  const warning = h('p.warn', 'It is not known how much is not copied.');
  get(['links']).then(({links}) => {
    const link = links.find(each => each.name === name);
    warning.hidden = link?.state === 'ended';
    if (link?.last_known_lag == null) return;
    warning.textContent = `The link was ${plural(link.last_known_lag, 'offset')} behind when last known. The source answered ${lastContact(link)}.`;
  }, () => {});
  return warning;
}

/** An attempt that changed nothing leaves the form open for another. */
function ask({title, action, content, send}) {
  const found = findings();
  openForm({
    title,
    action,
    content: [...content, found.element],
    async submit(values) {
      found.show({});
      const result = await send(values).catch(failure => {
        if (!failure.body?.problems) throw failure;
        return failure.body;
      });
      if (result.done || result.topics.length || result.error === 'source_written') return report(result);
      found.show(result);
      throw new Error('The link goes on copying.');
    },
  });
}

function report(result) {
  const {done, topics, title = done ? 'The topics are writable' : 'Only some topics are writable'} = result;
  openForm({
    title,
    content: [
      topics.length > 0 && h('p', `Now writable: ${someOf(topics)}. Start their clients with this cluster’s address.`),
      !done && h('p', 'The link goes on copying the others.'),
      findings(result).element,
    ],
  });
}
