import {h} from './dom.js';
import {duration} from './format.js';

const PERIOD_MS = 1000;
/** Resting for a multiple of what a refresh took keeps the console a small load on a large or busy cluster. */
const REST_FACTOR = 3;
const LONGEST_REST_MS = 10000;
/** Figures whose refresh has taken this long are called stale. */
export const STALE_AFTER_MS = 4000;

export const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

const wakers = new Set();

/** Has everything on the page refresh without waiting for its turn, as after a change. */
export const refreshNow = () => wakers.forEach(wake => wake());

document.addEventListener('visibilitychange', refreshNow);

/**
 * Refreshes while the tab is visible, one refresh at a time, until the signal aborts. Returns the element that says so
 * while a refresh fails or is overdue.
 */
export function poll(signal, refresh, periodMs = PERIOD_MS) {
  const error = h('p.error', {role: 'alert'});
  let refreshedAt;

  async function attempt() {
    const overdue = setInterval(() => {
      if (refreshedAt) error.textContent = `Waiting for the broker. These figures are ${duration((performance.now() - refreshedAt) / 1000)} old.`;
    }, STALE_AFTER_MS);
    try {
      await refresh();
      refreshedAt = performance.now();
      error.textContent = '';
    } catch (failure) {
      if (error.textContent !== failure.message) error.textContent = failure.message;
    }
    clearInterval(overdue);
  }

  (async () => {
    while (!signal.aborted) {
      const started = performance.now();
      const {promise: woken, resolve: wake} = Promise.withResolvers();
      wakers.add(wake);
      if (!document.hidden) await attempt();
      await Promise.race([woken, sleep(Math.min(LONGEST_REST_MS, Math.max(periodMs, REST_FACTOR * (performance.now() - started))))]);
      wakers.delete(wake);
    }
  })();
  return error;
}
