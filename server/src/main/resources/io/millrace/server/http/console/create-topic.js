import {post} from './api.js';
import {openForm, optionalNumber, pairsOf} from './dialog.js';
import {h} from './dom.js';
import {address} from './navigation.js';
import {field} from './widgets.js';

export function createTopic() {
  const number = name => h('input', {name, type: 'number', min: 1, placeholder: 'The broker’s default'});
  openForm({
    title: 'Create a topic',
    action: 'Create',
    content: [
      field('Name', h('input', {name: 'name', required: true})),
      field('Partitions', number('partitions')),
      field('Replication factor', number('replication_factor')),
      field('Settings, one a line', h('textarea', {name: 'config', placeholder: 'retention.ms=86400000'})),
    ],
    async submit(values) {
      const {name} = await post(['topics'], {
        name: values.name.trim(),
        partitions: optionalNumber(values.partitions),
        replication_factor: optionalNumber(values.replication_factor),
        config: Object.fromEntries(pairsOf(values.config)),
      });
      location.hash = address('topic', {name});
    },
  });
}
