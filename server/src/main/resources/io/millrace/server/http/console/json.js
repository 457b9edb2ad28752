// Lays JSON out from its own text. Parsing it into values would round large numbers, and reorder or drop keys.
import {h} from './dom.js';
import {plural} from './format.js';

const MAX_CHARS = 200000;
const OPEN_DEPTH = 2;
const TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\]]|[^\s,:{}[\]"]+/g;
const CLOSERS = {'{': '}', '[': ']'};

/** An object or array that can be folded, or null for any other text. */
export function foldedJson(text) {
  if (text == null || text.length > MAX_CHARS || !/^\s*[{[]/.test(text)) return null;
  try {
    JSON.parse(text);
    const tokens = text.match(TOKEN).values();
    return node([], tokens.next().value, tokens, 0);
  } catch {
    // It is not JSON, or is nested too deep.
    return null;
  }
}

function node(label, token, tokens, depth) {
  const closer = CLOSERS[token[0]];
  if (!closer) return h('div', label, token);
  const children = [];
  for (let next; (next = tokens.next().value) !== closer; ) {
    children.push(closer === '}' ? node([h('span.name', next), ': '], tokens.next().value, tokens, depth + 1) : node([], next, tokens, depth + 1));
  }
  if (children.length === 0) return h('div', label, token + closer);
  const size = h('span.muted', ` ${plural(children.length, closer === '}' ? 'field' : 'item')} `);
  return h('details.json', {open: depth < OPEN_DEPTH}, h('summary', label, token, size, closer), h('div', children));
}
