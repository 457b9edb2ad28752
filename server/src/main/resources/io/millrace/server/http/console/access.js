// Users, ACLs and quotas.
import {get, getAll, post, remove} from './api.js';
import {confirmFirst, openForm} from './dialog.js';
import {h} from './dom.js';
import {count} from './format.js';
import {ifAllowed} from './login.js';
import {poll} from './poll.js';
import {actionColumn, table} from './table.js';
import {badge, button, choice, field, heading, reveal} from './widgets.js';

const PERIOD_MS = 5000;

const OPERATIONS = ['read', 'write', 'create', 'delete', 'alter', 'describe', 'describe_configs', 'alter_configs', 'cluster_action', 'idempotent_write', 'all'];
const RESOURCE_TYPES = ['topic', 'group', 'cluster', 'transactional_id'];
const QUOTAS = ['producer_byte_rate', 'consumer_byte_rate', 'request_percentage', 'controller_mutation_rate', 'connection_creation_rate'];
const ENTITY_PARTS = [['user', 'User'], ['client_id', 'Client id'], ['ip', 'Address']];
const DEFAULT_NAME = '(default)';

const choiceOf = (name, values) => choice(name, values.map(value => [value, value]));

export function accessView(_, signal) {
  const sections = [users(signal), acls(signal), quotas(signal)];
  return [heading('Access'), ...sections.flat()];
}

function users(signal) {
  const list = table({
    id: 'users',
    title: 'SCRAM users',
    empty: 'No SCRAM users. PLAIN users are in the brokers’ files, and tokens and certificates need none.',
    pageSize: 10,
    actions: [ifAllowed('alter', button('Add user', () => setPassword()))],
    matches: (user, text) => user.name.toLowerCase().includes(text),
    columns: [
      {title: 'User', value: user => user.name, style: 'wrap'},
      {title: 'Mechanisms', value: user => user.mechanisms.join(', '), style: 'minor'},
      actionColumn(({name}) => [button('Password', () => setPassword(name)), button('Delete', () => deleteUser(name))].map(each => ifAllowed('alter', each))),
    ],
  });
  return [poll(signal, async () => list.show((await getAll(['users'], 'users', 'after', signal)).users), PERIOD_MS), list.element];
}

function setPassword(name) {
  openForm({
    title: name ? `Change the password of ${name}` : 'Add a user',
    action: 'Save',
    content: [
      !name && field('Name', h('input', {name: 'name', required: true})),
      field('Password', h('input', {name: 'password', type: 'password', autocomplete: 'new-password', required: true})),
      h('p.muted', 'Any earlier password of this user stops working, and the connections that used it are closed.'),
    ],
    async submit(values) {
      await post(['users'], {name: name ?? values.name.trim(), password: values.password});
    },
  });
}

function deleteUser(name) {
  confirmFirst(`Delete ${name}?`, 'Delete', ['The password stops working, and its connections are closed. The user’s ACLs and quotas stay.'],
    () => remove(['users', name]));
}

const resourceOf = acl => `${acl.resource_type} ${acl.resource_name}${acl.pattern === 'prefixed' ? ' (prefix)' : ''}`;

function acls(signal) {
  const list = table({
    id: 'acls',
    title: 'ACLs',
    empty: 'No ACLs.',
    actions: [ifAllowed('alter', button('Add ACL', addAcl))],
    key: JSON.stringify,
    matches: (acl, text) => Object.values(acl).join(' ').toLowerCase().includes(text),
    columns: [
      {title: 'Principal', value: acl => acl.principal, style: 'wrap'},
      {title: 'Operation', value: acl => acl.operation, cell: acl => badge(`${acl.permission} ${acl.operation}`, acl.permission === 'allow' ? 'good' : 'bad')},
      {title: 'Resource', value: resourceOf, style: 'wrap'},
      {title: 'From', value: acl => acl.host, style: 'minor'},
      actionColumn(acl => ifAllowed('alter', button('Remove', () => removeAcl(acl)))),
    ],
  });
  const inactive = h('p.muted', {hidden: true}, 'Everyone may do everything. ACLs take effect once authorizer.class.name is set.');
  const error = poll(signal, async () => {
    const reply = await getAll(['acls'], 'acls', 'after', signal);
    inactive.hidden = reply.enabled;
    list.show(reply.acls);
  }, PERIOD_MS);
  return [error, inactive, list.element];
}

function addAcl() {
  const type = choiceOf('resource_type', RESOURCE_TYPES);
  const naming = [
    field('Name, or * for all', h('input', {name: 'resource_name', required: true})),
    field('Match', choice('pattern', [['literal', 'This name'], ['prefixed', 'Names that start so']])),
  ];
  reveal(type, {topic: naming, group: naming, transactional_id: naming});
  openForm({
    title: 'Add an ACL',
    action: 'Add',
    content: [
      field('Principal', h('input', {name: 'principal', placeholder: 'User:ada', required: true})),
      h('div.pair', field('Permission', choiceOf('permission', ['allow', 'deny'])), field('Operation', choiceOf('operation', OPERATIONS))),
      field('Resource', type),
      h('div.pair', naming),
      field('From the address or subnet', h('input', {name: 'host', value: '*', required: true})),
    ],
    async submit(values) {
      await post(['acls'], Object.fromEntries(Object.entries(values).map(([name, text]) => [name, text.trim()])));
    },
  });
}

function removeAcl(acl) {
  const rule = `${acl.permission === 'allow' ? 'allows' : 'denies'} ${acl.principal} to ${acl.operation} the ${resourceOf(acl)}`;
  confirmFirst('Remove this ACL?', 'Remove', [`It ${rule}. Running clients are affected at once.`], () => remove(['acls'], acl));
}

const nameOf = name => (name === '' ? DEFAULT_NAME : name);

function quotas(signal) {
  const limitsOf = quota => Object.entries(quota.limits).map(([name, limit]) => h('div', `${name} ${Number.isInteger(limit) ? count(limit) : limit}`));
  const entityOf = quota => ENTITY_PARTS.filter(([part]) => quota[part] != null).map(([part, label]) => `${label} ${nameOf(quota[part])}`).join(', ');
  const list = table({
    id: 'quotas',
    title: 'Quotas',
    empty: 'No quotas.',
    pageSize: 10,
    actions: [ifAllowed('alter_configs', button('Add quota', () => editQuota()))],
    matches: (quota, text) => entityOf(quota).toLowerCase().includes(text),
    columns: [
      {title: 'For', value: entityOf, style: 'wrap'},
      {title: 'Limits', cell: limitsOf, style: 'wrap'},
      actionColumn(quota => ifAllowed('alter_configs', button('Edit', () => editQuota(quota, entityOf(quota))))),
    ],
  });
  return [poll(signal, async () => list.show((await get(['quotas'], {}, signal)).quotas), PERIOD_MS), list.element];
}

function editQuota(quota, entity) {
  openForm({
    title: quota ? `Quotas of ${entity}` : 'Add a quota',
    action: 'Save',
    content: [
      !quota && h('p.muted', `Give a user, a client id, both, or an address. ${DEFAULT_NAME} stands for each that has no quota of its own.`),
      !quota && h('div.pair', ENTITY_PARTS.map(([name, label]) => field(label, h('input', {name})))),
      h('div.pair', QUOTAS.map(name => field(name, h('input', {name, type: 'number', min: 0, step: 'any', placeholder: 'No limit', value: quota?.limits[name]})))),
    ],
    async submit(values) {
      const typed = part => (values[part].trim() === DEFAULT_NAME ? '' : values[part].trim() || null);
      const changed = QUOTAS.filter(name => values[name] !== '' || quota?.limits[name] != null);
      await post(['quotas'], {
        ...Object.fromEntries(ENTITY_PARTS.map(([part]) => [part, quota ? quota[part] : typed(part)])),
        limits: Object.fromEntries(changed.map(name => [name, values[name] === '' ? null : Number(values[name])])),
      });
    },
  });
}
