// Paths are relative to the page, so that the console also works under a proxy's prefix.
const PAGE_LIMIT = 10000;
const TIMEOUT_MS = 45000;

async function call(url, {signal, ...options}) {
  const signals = [AbortSignal.timeout(TIMEOUT_MS), signal].filter(Boolean);
  const response = await fetch(url, {...options, signal: AbortSignal.any(signals)}).catch(() => {
    throw new Error('The broker does not answer. Check that it is running.');
  });
  const body = await response.json().catch(() => null);
  signal?.throwIfAborted();
  if (response.ok && body) return body;
  const message = body?.message ?? `The reply, with status ${response.status}, could not be read.`;
  throw Object.assign(new Error(message), {field: body?.field});
}

export const get = (segments, query, signal) =>
  call(`${segments.map(encodeURIComponent).join('/')}?${new URLSearchParams(query)}`, {signal});

export const post = (route, body) => call(route, {method: 'POST', body: JSON.stringify(body)});

/** One reply whose list holds the items of every page. */
async function getAll(segments, list, cursor, query, signal) {
  const whole = await get(segments, {...query, limit: PAGE_LIMIT}, signal);
  for (let page = whole; page.next != null; ) {
    page = await get(segments, {...query, limit: PAGE_LIMIT, [cursor]: page.next}, signal);
    whole[list] = whole[list].concat(page[list]);
  }
  return whole;
}

export const getTopics = async signal => (await getAll(['topics'], 'topics', 'after', {stats: true}, signal)).topics;
export const getGroups = async signal => (await getAll(['groups'], 'groups', 'after', {}, signal)).groups;
export const getTopic = (name, signal) => getAll(['topics', name], 'partitions', 'from', {}, signal);
