// Asks for a login when the broker wants one, and shows who is logged in.
import {get, logIn, onLoginNeeded} from './api.js';
import {h} from './dom.js';
import {button, choice, field, reveal} from './widgets.js';

let asking;
let canLogOut = false;

export function watchLogin() {
  onLoginNeeded(refusal => (asking ??= ask(refusal).finally(() => (asking = undefined))));
  get(['user']).then(({name}) => name === 'ANONYMOUS' || show(name), () => {});
}

/** Reloading drops the credentials, and with them all that the page has seen. A certificate is the browser's to forget. */
function show(name) {
  const logOut = canLogOut ? [button('Log out', () => location.reload())] : [];
  document.getElementById('user').replaceChildren(h('span', name), ...logOut);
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
      const {user, password, token} = Object.fromEntries(new FormData(form));
      try {
        const name = await logIn(token == null ? basic(user.trim(), password) : bearer(token.trim()));
        canLogOut = true;
        show(name);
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
