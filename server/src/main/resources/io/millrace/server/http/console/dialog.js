import {h} from './dom.js';
import {refreshNow} from './poll.js';
import {button} from './widgets.js';

/**
 * Opens a modal form. `submit(values)` may resolve to a message, which keeps the form open and shows it. If it fails,
 * the form stays as it was typed, with the API's message and the field it blames marked. Without an action, it only informs.
 * One that `destroys` something has a red button. One that acts `once` must be edited before it acts again.
 */
export function openForm({title, content, action, submit, destroys, once}) {
  const error = h('p.error', {role: 'alert'});
  const outcome = h('p.outcome.good', {role: 'status'});
  // The second half of a double click is never meant for a button, least of all that of a dialog which the first opened.
  const confirm = action && h(`button.${destroys ? 'danger' : 'primary'}`, {onclick: event => event.detail < 2}, action);
  const buttons = h('div.buttons', button('Close', () => dialog.close()), confirm);
  const form = h('form', {onsubmit, oninput, autocomplete: 'off'}, h('h2', title), content, error, outcome, buttons);
  const dialog = h('dialog', {'aria-label': title, onclose: () => dialog.remove()}, form);
  let busy = false;

  function oninput() {
    if (confirm && !busy) confirm.disabled = false;
  }

  async function onsubmit(event) {
    event.preventDefault();
    busy = confirm.disabled = true;
    error.textContent = outcome.textContent = '';
    for (const control of form.elements) control.ariaInvalid = null;
    try {
      const message = await submit(Object.fromEntries(new FormData(form)));
      if (message) outcome.append(...[message].flat());
      else dialog.close();
      confirm.disabled = Boolean(once);
      refreshNow();
    } catch (failure) {
      error.textContent = failure.message;
      form.elements.namedItem(failure.field)?.setAttribute('aria-invalid', 'true');
      confirm.disabled = false;
    }
    busy = false;
  }

  document.querySelector('main').append(dialog);
  dialog.showModal();
  if (!form.querySelector('input')) buttons.firstChild.focus();
}

/** Says what will happen, and does it if the user agrees. */
export function confirmFirst(title, action, sentences, act, {destroys = true} = {}) {
  openForm({
    title,
    action,
    destroys,
    content: sentences.filter(Boolean).map(sentence => h('p', sentence)),
    async submit() {
      await act();
    },
  });
}

/** An empty field is left out of the request, so that the broker's default applies. */
export const optionalNumber = text => (text === '' ? undefined : Number(text));

/** The [name, value] of each line of a text area. */
export function pairsOf(text) {
  return text.split('\n').filter(line => line.trim()).map(line => {
    const at = line.indexOf('=');
    if (at < 0) throw new Error(`The line '${line}' has no =. Write it as name=value.`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  });
}
