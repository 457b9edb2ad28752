// Takes the steps of a search, which runs on the broker. Each step gives the cursor of the next.
import {post} from './api.js';
import {sleep} from './poll.js';

export const PAGE_RECORDS = 100;
const TAIL_WAIT_MS = 10000;
const TAIL_REST_MS = 200;
/** A tail that is this many offsets behind jumps to the end. */
const TAIL_BACKLOG = 20000;

const isUnavailable = step => step.errors.some(error => error.status === 503);

/** Yields steps until they have `wanted` matches, the end is reached, or only partitions that cannot be read are left. */
export async function* search(topic, query, cursor, wanted, signal) {
  for (;;) {
    const step = await post(['topics', topic, 'search'], {...query, cursor, limit: wanted}, signal);
    yield step;
    cursor = step.cursor;
    wanted -= step.records.length;
    if (cursor == null || wanted === 0 || (step.searched === 0 && isUnavailable(step))) return;
  }
}

/** Yields what arrives from now on, first of all an empty step. One after a jump says how many offsets were `skipped`. */
export async function* tail(topic, query, signal) {
  const step = (cursor, wait_ms) => post(['topics', topic, 'search'], {...query, order: 'live', cursor, wait_ms, limit: 10 * PAGE_RECORDS}, signal);
  for (let last = await step(); ; last = await step(last.cursor, TAIL_WAIT_MS)) {
    yield last;
    if (last.remaining_offsets > TAIL_BACKLOG) yield (last = {...(await step()), skipped: last.remaining_offsets});
    if (last.remaining_offsets === 0 || isUnavailable(last)) await sleep(TAIL_REST_MS);
  }
}
