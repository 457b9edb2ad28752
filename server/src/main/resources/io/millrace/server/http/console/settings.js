// The settings of a topic, of a broker and of all brokers. A change that deletes records says so, and asks first.
import {get, post} from './api.js';
import {confirmFirst, openForm} from './dialog.js';
import {h} from './dom.js';
import {currentUser} from './login.js';
import {address} from './navigation.js';
import {poll} from './poll.js';
import {actionColumn, table} from './table.js';
import {badge, button, field, heading, topicLink} from './widgets.js';

const PERIOD_MS = 5000;

const SOURCES = {topic: 'this topic', dynamic_broker: 'this broker', dynamic_cluster: 'all brokers', static_broker: 'the broker’s file'};

export function topicSettingsView({name = ''}, signal) {
  const topic = get(['topics', name], {limit: 1}, signal).catch(() => null);
  return settingsView(heading(`Settings of ${name}`, h('p.muted', 'Back to ', topicLink(name))), {
    route: ['topics', name, 'config'],
    ownSource: 'topic',
    guard: async () => ({topic_id: (await topic)?.id}),
    // The rights to a topic's settings do not include the one to describe it.
    mayChange: async () => (await topic)?.operations.includes('alter_configs') ?? true,
  }, signal);
}

export function brokerSettingsView({id = 'default'}, signal) {
  const ofAll = id === 'default';
  const subtitle = ofAll
    ? h('p.muted', 'Those set for all running brokers. Each broker’s own page lists every setting.')
    : h('p.muted', 'A change here is for this broker alone. ', h('a', {href: address('broker-settings')}, 'Settings of all brokers'));
  return settingsView(heading(ofAll ? 'Settings of all brokers' : `Settings of broker ${id}`, subtitle), {
    route: ['brokers', id, 'config'],
    ownSource: ofAll ? 'dynamic_cluster' : 'dynamic_broker',
    guard: async () => ({}),
    mayChange: async () => (await currentUser()).cluster_operations.includes('alter_configs'),
  }, signal);
}

function settingsView(title, subject, signal) {
  let editable = false;
  const isOwn = setting => setting.source === subject.ownSource;
  const add = button('Set', () => edit(subject));
  add.hidden = true;
  const list = table({
    id: 'settings',
    title: 'Settings',
    empty: 'Nothing is set.',
    pageSize: 50,
    largestFirst: 'Set by',
    actions: [add],
    matches: (setting, text) => setting.name.includes(text),
    columns: [
      {title: 'Setting', value: setting => setting.name, cell: setting => h('span', {title: setting.doc}, setting.name), style: 'wrap'},
      {title: 'Value', value: setting => (setting.secret ? '(secret)' : setting.value ?? '–'), style: 'wrap.mono'},
      {
        title: 'Set by',
        value: setting => isOwn(setting) + (setting.source !== 'default'),
        cell: setting => (setting.source === 'default' ? h('span.muted', 'default') : badge(SOURCES[setting.source], isOwn(setting) ? 'good' : 'muted')),
        style: 'minor',
      },
      actionColumn(setting => editable && !setting.read_only && [
        isOwn(setting) && button('Reset', () => reset(subject, setting)),
        button('Edit', () => edit(subject, setting)),
      ]),
    ],
  });
  const error = poll(signal, async () => {
    const {settings} = await get(subject.route, {}, signal);
    editable = await subject.mayChange();
    add.hidden = !editable;
    list.show(settings);
  }, PERIOD_MS);
  return [title, error, list.element];
}

function edit(subject, setting) {
  openForm({
    title: setting ? `Change ${setting.name}` : 'Set a setting',
    action: 'Save',
    content: [
      setting ? h('p.muted', setting.doc) : field('Setting', h('input', {name: 'name', required: true})),
      field('Value', h('input', {name: 'value', value: setting?.value, type: setting?.secret ? 'password' : 'text'})),
    ],
    submit: ({name = setting.name, value}) => change(subject, name.trim(), value),
  });
}

function reset(subject, {name}) {
  confirmFirst(`Reset ${name}?`, 'Reset', ['The value set here is removed, and the default applies again.'], () => change(subject, name, null), {destroys: false});
}

async function change({route, guard}, name, value) {
  const request = {config: {[name]: value}, ...(await guard())};
  const {losses} = await post(route, {...request, dry_run: true});
  if (losses.length) confirmFirst(`Change ${name}, and delete records?`, 'Change and delete', [...losses, 'This cannot be undone.'], () => post(route, request));
  else await post(route, request);
}
