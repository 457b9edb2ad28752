import {post} from './api.js';
import {openForm, optionalNumber, pairsOf} from './dialog.js';
import {h} from './dom.js';
import {field} from './widgets.js';

export function sendRecord(topic) {
  openForm({
    title: `Send a record to ${topic}`,
    action: 'Send',
    content: [
      field('Key', h('input', {name: 'key', placeholder: 'None'})),
      field('Value', h('textarea', {name: 'value'})),
      field('Headers, one a line', h('textarea', {name: 'headers', placeholder: 'name=value'})),
      field('Partition', h('input', {name: 'partition', type: 'number', min: 0, placeholder: 'Chosen by the key'})),
    ],
    async submit(values) {
      const {partition, offset} = await post('produce', {
        topic,
        key: values.key || undefined,
        value: values.value,
        headers: pairsOf(values.headers).map(([key, value]) => ({key, value})),
        partition: optionalNumber(values.partition),
      });
      return `Stored in partition ${partition} at offset ${offset}.`;
    },
  });
}
