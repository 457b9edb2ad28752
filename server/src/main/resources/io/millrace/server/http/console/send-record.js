// Records go to a topic by its id too. Without that, sending to one that has been deleted would create it again.
import {get, post} from './api.js';
import {openForm, optionalNumber, pairsOf} from './dialog.js';
import {h} from './dom.js';
import {address} from './navigation.js';
import {field} from './widgets.js';

async function send({name, id}, record) {
  const {partition, offset} = await post(['produce'], {topic: name, topic_id: id, ...record});
  return ['Stored in ', h('a', {href: address('record', {topic: name, partition, offset})}, `partition ${partition} at offset ${offset}`), '.'];
}

export function sendRecord(topic) {
  const value = h('textarea', {name: 'value'});
  const tombstone = h('input', {name: 'tombstone', type: 'checkbox', onchange: () => (value.disabled = tombstone.checked)});
  openForm({
    title: `Send a record to ${topic.name}`,
    action: 'Send',
    once: true,
    content: [
      field('Key', h('input', {name: 'key', placeholder: 'None'})),
      field('Value', value),
      h('label.check', tombstone, 'No value: a tombstone, which deletes the key from a compacted topic'),
      field('Headers, one a line', h('textarea', {name: 'headers', placeholder: 'name=value'})),
      field('Partition', h('input', {name: 'partition', type: 'number', min: 0, placeholder: 'Chosen by the key'})),
    ],
    submit: values => send(topic, {
      key: values.key || undefined,
      value: values.value ?? null,
      headers: pairsOf(values.headers).map(([key, text]) => ({key, value: text})),
      partition: optionalNumber(values.partition),
    }),
  });
}

export function sendAgain({topic, partition, offset, key, key_encoding, value, value_encoding, headers}) {
  openForm({
    title: `Send offset ${offset} again?`,
    action: 'Send',
    once: true,
    content: [
      h('p', 'The copy has the same key, value and headers, and the present time. In its own topic it goes to the same partition.'),
      value == null && h('p.warn', 'It is a tombstone, and deletes its key from a compacted topic.'),
      field('To the topic', h('input', {name: 'topic', value: topic, required: true})),
    ],
    async submit(values) {
      const target = await get(['topics', values.topic.trim()], {limit: 1});
      return send(target, {key, key_encoding, value, value_encoding, headers, partition: target.name === topic ? partition : undefined});
    },
  });
}
