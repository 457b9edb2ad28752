import {h} from './dom.js';

const PERIOD_MS = 1000;
/** Resting for a multiple of what a refresh took keeps the console a small load on a large or busy cluster. */
const REST_FACTOR = 3;
const LONGEST_REST_MS = 10000;

export const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

/** Refreshes while the tab is visible, until the signal aborts. Returns the element that shows the current failure. */
export function poll(signal, refresh) {
  const error = h('p.error', {role: 'alert'});
  (async () => {
    while (!signal.aborted) {
      const started = performance.now();
      try {
        if (!document.hidden) await refresh();
        error.textContent = '';
      } catch (failure) {
        if (error.textContent !== failure.message) error.textContent = failure.message;
      }
      await sleep(Math.min(LONGEST_REST_MS, Math.max(PERIOD_MS, REST_FACTOR * (performance.now() - started))));
    }
  })();
  return error;
}
