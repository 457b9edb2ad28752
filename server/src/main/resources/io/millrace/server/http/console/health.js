// The badge and the notices at the top of every view. They never say Healthy on the strength of an old answer.
import {get} from './api.js';
import {h, patch} from './dom.js';
import {duration, plural} from './format.js';
import {STALE_AFTER_MS, poll} from './poll.js';
import {badge} from './widgets.js';

const REDRAW_MS = 500;

let cluster;
let answeredAt;
let unreachable = false;

function verdict() {
  const ageMs = performance.now() - answeredAt;
  const age = duration(ageMs / 1000);
  if (unreachable || ageMs > STALE_AFTER_MS) {
    const since = cluster ? `The broker last answered ${age} ago. The figures below are no newer than that.` : 'The broker does not answer.';
    return {text: unreachable ? 'Unreachable' : `Stale for ${age}`, tone: 'bad', problems: [since], stale: true};
  }
  if (!cluster) return null;
  const {healthy, problems, warnings, stale_seconds} = cluster;
  if (stale_seconds != null) return {text: `Unhealthy for ${duration(stale_seconds)}`, tone: 'bad', problems, warnings};
  if (!healthy) return {text: 'Unhealthy', tone: 'bad', problems, warnings};
  return warnings.length ? {text: plural(warnings.length, 'warning'), tone: 'warn', warnings} : {text: 'Healthy', tone: 'good'};
}

function draw() {
  const {text, tone, problems = [], warnings = [], stale = false} = verdict() ?? {};
  patch(document.getElementById('health'), [text && badge(text, tone)]);
  patch(document.getElementById('notices'), [...problems.map(line => h('li.bad', line)), ...warnings.map(line => h('li.warn', line))]);
  document.body.classList.toggle('stale', stale);
}

export function watchHealth() {
  setInterval(draw, REDRAW_MS);
  poll(new AbortController().signal, async () => {
    try {
      cluster = await get(['brokers']);
      answeredAt = performance.now();
      unreachable = false;
    } catch {
      unreachable = true;
    }
    draw();
  });
}
