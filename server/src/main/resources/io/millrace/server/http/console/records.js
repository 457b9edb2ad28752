import {get} from './api.js';
import {h, patch} from './dom.js';
import {count, percent, plural} from './format.js';
import {address} from './navigation.js';
import {recordRow} from './record-parts.js';
import {PAGE_RECORDS, search, tail} from './search.js';
import {button, choice, epochMsOf, field, heading, timeField, timeFieldValue, withZone} from './widgets.js';

const SUGGESTED_TOPICS = 50;

/** The form's values as the broker takes them. */
function queryOf({partition, offset, key, key_encoding, contains, in: place, from, to, order}) {
  const given = (text, read = String) => (text ? read(text) : undefined);
  return {
    partition: given(partition, Number),
    offset: given(offset, Number),
    key: given(key),
    key_encoding: given(key_encoding),
    contains: given(contains),
    in: given(place),
    from: given(from, epochMsOf),
    to: given(to, epochMsOf),
    order: order || (from || offset ? 'oldest' : 'newest'),
  };
}

function searchForm(values, onsubmit, ...buttons) {
  const input = (name, attributes) => h('input', {name, value: values[name], ...attributes});
  const topics = h('datalist', {id: 'topic-names'});
  const suggest = () => get(['topics'], {search: form.topic.value.trim(), limit: SUGGESTED_TOPICS}).then(
    reply => patch(topics, reply.topics.map(({name}) => h('option', {value: name}))),
    () => {});
  const form = h('form.controls', {onsubmit, autocomplete: 'off'},
    field('Topic', input('topic', {list: topics.id, required: true, oninput: suggest, onfocus: suggest})),
    field('Key is', input('key', {placeholder: 'Any'})),
    field('Key as', choice('key_encoding', [['', 'Text'], ['base64', 'Base64']], values.key_encoding)),
    field('Contains', input('contains', {placeholder: 'Any text'})),
    field('In', choice('in', [['', 'Any part'], ['key', 'The key'], ['value', 'The value'], ['headers', 'The headers']], values.in)),
    field('Partition', input('partition', {type: 'number', min: 0, placeholder: 'All'})),
    field('From offset', input('offset', {type: 'number', min: 0, placeholder: 'Needs partition'})),
    timeField('From, in your zone', {name: 'from', value: timeFieldValue(values.from)}),
    timeField('To', {name: 'to', value: timeFieldValue(values.to)}),
    field('Order', choice('order', [['', 'Automatic'], ['newest', 'Newest first'], ['oldest', 'Oldest first']], values.order)),
    h('div.buttons', h('button.primary', 'Search'), buttons),
    topics);
  return form;
}

export function recordsView(parameters, signal) {
  let reading;
  const error = h('p.error', {role: 'alert'});
  const notices = h('ul.notices');
  const rows = h('tbody');
  const status = h('span', {role: 'status'}, 'Choose a topic.');
  const progress = h('progress', {hidden: true});
  const onward = h('button', {hidden: true});
  const tailButton = button('Live tail', toggleTail);
  const form = searchForm(parameters, submit, tailButton);
  const formValues = () => ({
    ...Object.fromEntries(new FormData(form)),
    topic: form.topic.value.trim(),
    from: withZone(form.from.value),
    to: withZone(form.to.value),
  });

  function offer(text, action) {
    Object.assign(onward, {hidden: false, textContent: text, onclick: action});
  }

  function note(problems) {
    const known = new Set([...notices.children].map(item => item.textContent));
    notices.append(...problems.filter(({message}) => !known.has(message)).map(({message}) => h('li.warn', message)));
  }

  /** Ends the reading that is under way, so that a slow reply never lands on a later one's results. */
  function begin() {
    reading?.abort();
    reading = new AbortController();
    error.textContent = '';
    return AbortSignal.any([signal, reading.signal]);
  }

  /** Each search, page and tail has a history entry, which holds all that is needed to show it again. */
  function open(values, cursor) {
    history.pushState({cursor}, '', address('records', values));
    show(values, cursor);
  }

  function show(values, cursor) {
    rows.replaceChildren();
    notices.replaceChildren();
    tailButton.ariaPressed = Boolean(values.live);
    if (values.live) follow(values);
    else fillPage(values, {cursor, searched: 0, share: 0});
  }

  async function fillPage(values, page) {
    const wanted = begin();
    const summary = () => `${plural(rows.children.length, 'record')} found in ${count(page.searched)} searched.`;
    const stop = () => {
      progress.hidden = true;
      status.textContent = `${summary()} Stopped at ${percent(page.share)}.`;
      offer('Continue', () => fillPage(values, page));
    };
    Object.assign(progress, {hidden: false, value: page.share});
    status.textContent = 'Searching…';
    offer('Stop', () => {
      reading.abort();
      stop();
    });
    try {
      for await (const step of search(values.topic, queryOf(values), page.cursor, PAGE_RECORDS - rows.children.length, wanted)) {
        rows.append(...step.records.map(recordRow));
        note(step.errors);
        page.cursor = step.cursor;
        page.searched += step.searched;
        progress.value = page.share = 1 - step.remaining_offsets / (step.total_offsets || 1);
        status.textContent = `${summary()} Searching…`;
      }
    } catch (failure) {
      if (wanted.aborted) return;
      error.textContent = failure.message;
      return stop();
    }
    if (page.cursor != null && rows.children.length < PAGE_RECORDS) return stop();
    progress.hidden = onward.hidden = true;
    status.textContent = `${summary()} ${page.cursor == null ? 'That is the end.' : 'There is more to search.'}`;
    if (page.cursor != null) offer('Next page', () => open(values, page.cursor));
  }

  async function follow(values) {
    const wanted = begin();
    const query = {...queryOf(values), offset: undefined, to: undefined};
    const earlier = new Set();
    const idOf = record => `${record.partition}:${record.offset}`;
    progress.hidden = onward.hidden = true;
    status.textContent = 'Starting…';
    try {
      // The tail begins before the latest records are read, so that none falls between the two.
      const steps = tail(values.topic, query, wanted);
      await steps.next();
      const {value: latest} = await search(values.topic, {...query, order: 'newest'}, null, PAGE_RECORDS, wanted).next();
      latest.records.forEach(record => earlier.add(idOf(record)));
      rows.append(...latest.records.map(recordRow));
      status.textContent = 'Live, newest first.';
      for await (const {records, errors, skipped} of steps) {
        rows.prepend(...records.filter(record => !earlier.has(idOf(record))).slice(-PAGE_RECORDS).map(recordRow).reverse());
        while (rows.children.length > PAGE_RECORDS) rows.lastChild.remove();
        note(errors);
        if (skipped) status.textContent = `Live, newest first. Skipped at least ${count(skipped)} offsets to keep up.`;
      }
    } catch (failure) {
      if (wanted.aborted) return;
      error.textContent = failure.message;
      stopTail();
    }
  }

  function stopTail() {
    reading.abort();
    tailButton.ariaPressed = false;
    status.textContent = 'Stopped.';
    history.replaceState(null, '', address('records', formValues()));
  }

  function toggleTail() {
    if (tailButton.ariaPressed === 'true') stopTail();
    else if (form.reportValidity()) open({...formValues(), live: 'yes'});
  }

  function submit(event) {
    event.preventDefault();
    open(formValues());
  }

  if (parameters.topic) show(parameters, history.state?.cursor);

  const headers = h('tr', ['Partition:offset', 'Time', 'Key', 'Value'].map(title => h('th', title)));
  const results = h('div.scroll', h('table.records', h('thead', headers), rows));
  return [heading('Records'), error, notices, h('section.card', form, h('div.foot', status, progress, onward), results)];
}
