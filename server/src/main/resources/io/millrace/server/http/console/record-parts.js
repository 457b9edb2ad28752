// How a record's key, value and headers are shown, in the list of records and on a record's own page.
import {h} from './dom.js';
import {bytes, time} from './format.js';
import {foldedJson} from './json.js';
import {address} from './navigation.js';
import {sendAgain} from './send-record.js';
import {badge, button} from './widgets.js';

const PREVIEW_CHARS = 300;
/** Bytes such as Avro's can be valid UTF-8 and still be no text. */
const CONTROL = /[\0-\x08\x0e-\x1f]/g;
/** These would reorder the text around them unseen. */
const DIRECTION_MARK = /[\u202a-\u202e\u2066-\u2069]/g;

const escaped = (prefix, digits) => char => prefix + char.charCodeAt(0).toString(16).padStart(digits, '0');

const bytesOf = (text, encoding) => (encoding ? Uint8Array.from(atob(text), char => char.charCodeAt(0)) : new TextEncoder().encode(text));

function contents(text, encoding, limit) {
  if (text == null) return [h('span.muted', 'null')];
  if (encoding) return [badge('binary, as base64'), ' ', text.slice(0, limit)];
  const shown = text.slice(0, limit).replace(CONTROL, escaped('\\x', 2)).replace(DIRECTION_MARK, escaped('\\u', 4));
  return text.search(CONTROL) < 0 ? [shown] : [badge('binary'), ' ', shown];
}

export const preview = (text, encoding) => contents(text, encoding, PREVIEW_CHARS);

const valueOf = ({value, value_encoding}, limit) => (value == null ? [badge('tombstone', 'warn')] : contents(value, value_encoding, limit));

function download({topic, partition, offset, value, value_encoding}) {
  const url = URL.createObjectURL(new Blob([bytesOf(value, value_encoding)], {type: 'application/octet-stream'}));
  h('a', {href: url, download: `${topic}-${partition}-${offset}.${value_encoding ? 'bin' : 'txt'}`}).click();
  URL.revokeObjectURL(url);
}

export function recordDetails(record) {
  const {key, key_encoding, value, value_encoding, headers} = record;
  const entry = (label, content) => [h('dt', label), h('dd', content)];
  const size = value == null ? '' : `, ${bytes(bytesOf(value, value_encoding).length)}`;
  return h('div.record',
    h('dl.mono',
      entry('Key', contents(key, key_encoding)),
      entry(`Value${size}`, (!value_encoding && foldedJson(value)) || valueOf(record)),
      headers.flatMap(header => entry(`Header ${header.key}`, contents(header.value, header.value_encoding)))),
    h('div.buttons', value != null && button('Download value', () => download(record)), button('Send again', () => sendAgain(record))));
}

/** One line that opens to the whole record, which is laid out only then because it may be a megabyte. */
export function recordRow(record) {
  const {topic, partition, offset} = record;
  const details = h('details', h('summary.mono', valueOf(record, PREVIEW_CHARS)));
  details.addEventListener('toggle', () => details.append(recordDetails(record)), {once: true});
  return h('tr',
    h('td', h('a', {href: address('record', {topic, partition, offset})}, `${partition}:${offset}`)),
    h('td.muted', time(record.timestamp)),
    h('td.mono', preview(record.key, record.key_encoding)),
    h('td', details));
}
