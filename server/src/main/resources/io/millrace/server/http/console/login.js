// Asks for a login when the broker wants one, and shows who is logged in.
import {get, hasLogin, logIn, logOut, onLoginNeeded} from './api.js';
import {h} from './dom.js';
import {sleep} from './poll.js';
import {button, choice, field, reveal} from './widgets.js';

const RETRY_MS = 2000;

let asking;
let user;
let loaded;

export function watchLogin() {
  onLoginNeeded(refusal => (asking ??= ask(refusal).finally(() => (asking = undefined))));
  loaded = loadUser();
}

/** Resolves once the broker has said who the user is, and what they may do to the cluster. */
export const currentUser = () => loaded;

/** Returns the element, which is hidden unless the user may do this to the cluster. */
export function ifAllowed(operation, element) {
  const apply = () => (element.hidden = !user?.cluster_operations.includes(operation));
  if (!user) loaded.then(apply);
  apply();
  return element;
}

async function loadUser() {
  while (!(user = await get(['user']).catch(() => null))) await sleep(RETRY_MS);
  // A certificate is the browser's to forget.
  const shown = [h('span', user.name), ...(hasLogin() ? [button('Log out', logOut)] : [])];
  if (user.name !== 'ANONYMOUS') document.getElementById('user').replaceChildren(...shown);
  return user;
}

function ask({challenge, message}) {
  const input = (name, type, autocomplete) => h('input', {name, type, autocomplete, required: true});
  const ways = [
    ['Password', 'Password', [field('User', input('user', 'text', 'username')), field('Password', input('password', 'password', 'current-password'))]],
    ['Bearer', 'Token', [field('Token', input('token', 'password', 'off'))]],
  ].filter(([scheme]) => challenge?.includes(scheme));
  const way = choice('way', ways);
  reveal(way, Object.fromEntries(ways.map(([scheme, , fields]) => [scheme, fields])));

  return new Promise(resolve => {
    const error = h('p.error', {role: 'alert'}, ways.length ? '' : message);
    const content = [ways.length > 1 && field('With', way), ...ways.flatMap(([, , fields]) => fields)];
    const form = h('form', {onsubmit}, h('h2', 'Log in'), content, error, ways.length > 0 && h('div.buttons', h('button.primary', 'Log in')));
    // Nothing works without a login, so Escape does not end the dialog.
    const dialog = h('dialog', {'aria-label': 'Log in', onclose: () => dialog.isConnected && dialog.showModal()}, form);

    async function onsubmit(event) {
      event.preventDefault();
      const {user: typed, password, token} = Object.fromEntries(new FormData(form));
      try {
        const name = await logIn(token == null ? basic(typed.trim(), password) : bearer(token.trim()));
        // What the page has shown was for the user whose login ran out.
        if (user && user.name !== name) location.reload();
        dialog.remove();
        resolve();
      } catch (failure) {
        error.textContent = failure.message;
      }
    }

    document.body.append(dialog);
    dialog.showModal();
  });
}

const basic = (user, password) => `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)))}`;

function bearer(token) {
  if (!/^[!-~]+$/.test(token)) throw new Error('Paste the token alone, without the word Bearer.');
  return `Bearer ${token}`;
}
