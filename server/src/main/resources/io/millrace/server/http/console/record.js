import {get} from './api.js';
import {h} from './dom.js';
import {time} from './format.js';
import {address} from './navigation.js';
import {recordDetails} from './record-parts.js';
import {heading, topicLink} from './widgets.js';

export function recordView({topic = '', partition = '0', offset = '0'}, signal) {
  const subtitle = h('p.muted', 'In ', topicLink(topic));
  const error = h('p.error', {role: 'alert'});
  const content = h('section.card.padded', {hidden: true});

  async function load() {
    const {records: [record]} = await get(['topics', topic, 'partitions', partition, 'records'], {offset, max_records: 1}, signal);
    if (String(record?.offset) !== offset) throw new Error('There is no record at this offset. It may be compacted, aborted, a marker, or not yet committed.');
    subtitle.append(`, with the time ${time(record.timestamp)}`);
    content.append(recordDetails(record));
    content.hidden = false;
  }

  load().catch(failure => (error.textContent = failure.message));
  const onward = h('a.button', {href: address('records', {topic, partition, offset})}, 'Read on from here');
  return [heading(`Offset ${offset} of ${topic}-${partition}`, subtitle, onward), error, content];
}
