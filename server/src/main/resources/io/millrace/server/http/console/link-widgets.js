import {h, patch} from './dom.js';
import {count, duration} from './format.js';
import {badge, field} from './widgets.js';

export const topicsField = () => field('Topics, a regular expression', h('input', {name: 'topics', placeholder: 'All'}));

/** Each state's text and tone. */
export const LINK_STATES = {
  copying: ['Copying', 'muted'],
  caught_up: ['Caught up', 'good'],
  problem: ['Problem', 'bad'],
  unknown: ['Unknown', 'warn'],
  ended: ['Ended', 'muted'],
};

export const linkBadge = link => badge(...LINK_STATES[link.state]);

/** A link that has ended has no such figures, which is not the same as not knowing them. */
const unlessEnded = format => link => (link.state === 'ended' ? '–' : format(link));

export const linkLag = unlessEnded(link => (link.lag == null ? 'unknown' : count(link.lag)));
export const timeLeft = unlessEnded(link => (link.seconds_left == null ? 'unknown' : duration(link.seconds_left)));
export const lastContact = unlessEnded(link => (link.last_contact_seconds == null ? 'unknown' : `${duration(link.last_contact_seconds)} ago`));

export function someOf(names, most = 10) {
  const more = names.length > most ? ` and ${count(names.length - most)} more` : '';
  return names.slice(0, most).join(', ') + more;
}

/** The problems and notes of a reply. */
export function findings(first = {}) {
  const element = h('ul.notices');
  const show = ({problems = [], notes = []}) =>
    patch(element, [...problems.map(text => h('li.bad', text)), ...notes.map(text => h('li.muted', text))]);
  show(first);
  return {element, show};
}
