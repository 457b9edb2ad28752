// The API says null for a figure that it cannot get just now, which must never be shown as zero.
const orUnknown = format => value => (value == null ? '–' : format(value));
const numbers = options => new Intl.NumberFormat('en', options).format;

export const count = orUnknown(numbers({maximumFractionDigits: 0}));
export const compact = orUnknown(numbers({notation: 'compact', maximumFractionDigits: 1}));
/** One record a minute is not shown as none. */
export const rate = orUnknown(value => (value >= 100 ? count(value) : String(+value.toPrecision(value < 1 ? 1 : value < 10 ? 2 : 3))));
export const percent = orUnknown(numbers({style: 'percent', minimumFractionDigits: 1}));
export const plain = orUnknown(String);
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export const bytes = orUnknown(value => {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(value, 1)) / 3));
  return `${+(value / 1000 ** power).toFixed(power ? 1 : 0)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
});

export const duration = orUnknown(seconds => {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} d`;
});

/** In the browser's zone. A producer may set any timestamp, and one that is no date is shown as its number. */
export function time(epochMs) {
  const local = new Date(epochMs - new Date(epochMs).getTimezoneOffset() * 60000);
  return epochMs < 0 || isNaN(local) ? String(epochMs) : local.toISOString().replace('T', ' ').slice(0, -1);
}

/** Null if any part is unknown. */
export const total = values => (values.includes(null) ? null : values.reduce((sum, value) => sum + value, 0));

export const largest = values => values.reduce((most, value) => Math.max(most, value ?? 0), 0);
