// Paths are relative to the page, so that the console also works under a proxy's prefix.
const PAGE_LIMIT = 10000;
const TIMEOUT_MS = 45000;

/** Where a session outlasts a reload. Consoles behind one proxy share an origin, so each has its own key. */
const SESSION_KEY = `session ${location.pathname}`;

/** The Authorization header. A password or token is only ever here, since browsers write sessionStorage to disk. */
let credentials = sessionStorage.getItem(SESSION_KEY);
let askForLogin;

/** `ask(refusal)` is to resolve once `logIn` has succeeded. A call that needed a login then goes on. */
export function onLoginNeeded(ask) {
  askForLogin = ask;
}

export const hasLogin = () => credentials != null;

/** Checks the credentials, and has every later call use them. Resolves to the user's name. */
export async function logIn(authorization) {
  const {name} = await callAs(authorization, 'user', {});
  // A broker of an earlier release has no sessions.
  const session = await callAs(authorization, 'session', {method: 'POST'}).catch(() => null);
  if (session) sessionStorage.setItem(SESSION_KEY, session.authorization);
  credentials = authorization;
  return name;
}

/** Ends the session on the brokers too, since it may have been copied. Reloading drops all that the page has seen. */
export async function logOut() {
  const session = sessionStorage.getItem(SESSION_KEY);
  sessionStorage.removeItem(SESSION_KEY);
  try {
    if (session) await callAs(session, 'session', {method: 'DELETE'});
  } catch (failure) {
    if (failure.status !== 401) alert(`This tab is logged out, but a copy of its session may still work. ${failure.message}`);
  }
  location.reload();
}

async function call(url, options) {
  for (;;) {
    const used = credentials;
    try {
      return await callAs(used, url, options);
    } catch (failure) {
      if (failure.status !== 401) throw failure;
      if (credentials != null && credentials !== used) continue;
      credentials = null;
      sessionStorage.removeItem(SESSION_KEY);
      await askForLogin(failure);
    }
  }
}

async function callAs(authorization, url, {signal, ...options}) {
  // The first header keeps the browser's own password prompt away, and shows through a proxy that no other site is calling.
  const headers = {'X-Requested-With': 'console', ...(authorization && {Authorization: authorization})};
  const signals = [AbortSignal.timeout(TIMEOUT_MS), signal].filter(Boolean);
  const response = await fetch(url, {...options, headers, signal: AbortSignal.any(signals)}).catch(() => {
    throw new Error('The broker does not answer. Check that it is running.');
  });
  const body = await response.json().catch(() => null);
  signal?.throwIfAborted();
  if (response.ok && body) return body;
  const message = body?.message ?? `The reply, with status ${response.status}, could not be read.`;
  throw Object.assign(new Error(message), {body, field: body?.field, status: response.status, challenge: response.headers.get('WWW-Authenticate')});
}

function pathOf(segments) {
  // However they are escaped, a browser takes these for steps in the path.
  const step = segments.find(segment => segment === '.' || segment === '..');
  if (step) throw new Error(`A browser cannot ask for the name "${step}". Use the command line.`);
  return segments.map(encodeURIComponent).join('/');
}

export const get = async (segments, query, signal) => call(`${pathOf(segments)}?${new URLSearchParams(query)}`, {signal});

export const post = async (segments, body = {}, signal) => call(pathOf(segments), {method: 'POST', body: JSON.stringify(body), signal});

export const remove = async (segments, query) => call(`${pathOf(segments)}?${new URLSearchParams(query)}`, {method: 'DELETE'});

/** One reply whose list holds the items of every page. `cursor` is the parameter that takes a page's `next`. */
export async function getAll(segments, list, cursor, signal) {
  const whole = await get(segments, {limit: PAGE_LIMIT}, signal);
  for (let page = whole; page.next != null; ) {
    page = await get(segments, {limit: PAGE_LIMIT, [cursor]: page.next}, signal);
    whole[list] = whole[list].concat(page[list]);
    whole.complete &&= page.complete;
  }
  return whole;
}
