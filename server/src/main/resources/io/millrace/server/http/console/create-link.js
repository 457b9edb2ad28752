import {post} from './api.js';
import {openForm} from './dialog.js';
import {h} from './dom.js';
import {count, plural} from './format.js';
import {findings, someOf} from './link-widgets.js';
import {address} from './navigation.js';
import {choice, field} from './widgets.js';

/** A line, which goes on after a backslash and through PEM blocks. */
const SETTING = /(?:-----BEGIN[^]*?-----END|\\\n|\n(?=-----BEGIN)|.)+/g;

/**
 * Two steps: describe the source, then see what a dry run found and confirm it. The source's settings are held only by
 * these two dialogs, and go when they close.
 */
export function createLink() {
  const input = (name, placeholder, required = false) => h('input', {name, placeholder, required});
  const whether = name => choice(name, [['yes', 'Copy'], ['no', 'Leave out']]);
  // Some browsers send what they check for spelling to a server.
  const settings = h('textarea', {name: 'source_config', spellcheck: 'false', placeholder: 'security.protocol=SASL_SSL\nsasl.mechanism=…\nsasl.jaas.config=…'});
  const found = findings();
  openForm({
    title: 'Create a link',
    action: 'Check the source',
    content: [
      field('Name', input('name', null, true)),
      field('Brokers of the source', input('from', 'kafka-1:9092,kafka-2:9092', true)),
      h('div.pair', field('Topics, a regular expression', input('topics', 'All')), field('Except', input('exclude_topics', 'None'))),
      field('Groups, a regular expression', input('groups', 'All')),
      h('div.pair', field('ACLs', whether('acls')), field('Quotas', whether('quotas'))),
      field('Client settings for TLS and SASL, with stores as PEM', settings),
      found.element,
    ],
    async submit(values) {
      found.show({});
      const request = {
        name: values.name.trim(),
        from: values.from,
        topics: values.topics || undefined,
        exclude_topics: values.exclude_topics || undefined,
        groups: values.groups || undefined,
        acls: values.acls === 'yes',
        quotas: values.quotas === 'yes',
        source_config: settingsOf(settings.value),
      };
      const preview = await post(['links'], {...request, dry_run: true});
      if (preview.problems.length) {
        found.show(preview);
        throw new Error('Nothing was changed. Fix the problems, and check again.');
      }
      if (settings.isConnected) confirm(request, preview);
    },
  });
}

/** The error does not quote the line, which may be a secret. */
function settingsOf(text) {
  const lines = (text.replace(/^\s*#.*/gm, '').match(SETTING) ?? []).filter(line => line.trim());
  return Object.fromEntries(lines.map(line => {
    const [, name, value] = line.match(/^\s*([\w.]+)\s*=([^]*)$/) ?? [];
    if (!name) throw Object.assign(new Error('Write each client setting as name=value.'), {field: 'source_config'});
    return [name, value.replaceAll('\\\n', '\n')];
  }));
}

function confirm(request, preview) {
  const offsets = preview.source_offsets == null ? 'an unknown number of' : count(preview.source_offsets);
  openForm({
    title: `Create ${request.name}?`,
    action: 'Create',
    content: [
      h('p', `The link will copy ${plural(preview.topic_count, 'topic')} with ${plural(preview.partitions, 'partition')} and ${offsets} offsets, `,
        `${plural(preview.groups, 'group')}, ${plural(preview.acls, 'ACL')} and ${plural(preview.quotas, 'quota')}. `,
        'The topics are read-only here until they are promoted.'),
      preview.topics.length > 0 && h('p.mono', someOf(preview.topics)),
      findings(preview).element,
      h('p.muted', 'Never copied: passwords, keys, super.users, transactional ids and broker settings.'),
    ],
    async submit() {
      await post(['links'], request);
      location.hash = address('link', {name: request.name});
    },
  });
}
