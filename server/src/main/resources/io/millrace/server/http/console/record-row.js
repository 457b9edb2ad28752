import {h} from './dom.js';
import {time} from './format.js';
import {badge} from './widgets.js';

const PREVIEW_CHARS = 300;

function contents(text, encoding, limit = Infinity) {
  if (text == null) return [h('span.muted', 'null')];
  return [encoding && badge(encoding), encoding && ' ', text.slice(0, limit)];
}

/** One line that opens to the whole record, which is laid out only then because it may be a megabyte. */
export function recordRow({offset, timestamp, key, key_encoding, value, value_encoding, headers}) {
  const entry = (label, text, encoding) => [h('dt', label), h('dd', contents(text, encoding))];
  const details = h('details', h('summary', contents(value, value_encoding, PREVIEW_CHARS)));
  const expand = () => details.append(h('dl',
    entry('Key', key, key_encoding),
    entry('Value', value, value_encoding),
    headers.flatMap(header => entry(`Header ${header.key}`, header.value, header.value_encoding))));
  details.addEventListener('toggle', expand, {once: true});
  return h('tr',
    h('td.number', offset),
    h('td.muted', time(timestamp)),
    h('td.mono', contents(key, key_encoding, PREVIEW_CHARS)),
    h('td.mono', details));
}
