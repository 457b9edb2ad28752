// Plots are drawn in a 100 by 100 box that stretches to fit, with their labels outside it so that those do not.
import {get} from './api.js';
import {h, svg} from './dom.js';
import {bytes, largest, rate, time} from './format.js';
import {poll} from './poll.js';
import {card} from './widgets.js';

const SPANS_MIN = [2, 10, 30, 60];
const HISTORY_POLL_MS = 2500;
/** A sample further than this many periods from the next stands alone, and from now is no longer the latest. */
const GAP_PERIODS = 2.5;
const MOST_BARS = 100;

export const TRAFFIC_CHARTS = [
  ['Records in, per second', 'records_in_per_second', rate],
  ['Bytes in, per second', 'bytes_in_per_second', bytes],
  ['Bytes out, per second', 'bytes_out_per_second', bytes],
];

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 3, 4, 6, 8, 10].find(step => step * unit >= value);
}

function frame(label, top, format, ticks, marks) {
  const grid = svg('path', {class: 'grid', d: 'M0 0H100M0 50H100M0 100H100'});
  return [
    h('div.y', [top, top / 2, 0].map(value => h('span', format(value)))),
    svg('svg', {viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': label}, grid, marks),
    h('div.x', ticks.map(tick => h('span', tick))),
  ];
}

/** Stretches of known values. A line across an outage would be made up. */
function runsOf(points, gapMs) {
  const runs = [];
  points.forEach((point, index) => {
    const previous = points[index - 1];
    if (point.value == null) return;
    if (previous?.value == null || point.atMs - previous.atMs > gapMs) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}

/** A value over time. Pointing at the plot shows the value at that time in place of the latest. */
function timeChart(title, format) {
  const figure = h('strong.latest', format(null));
  const plot = h('div.chart');

  function show(points, nowMs, gapMs) {
    const ageMin = point => (nowMs - point.atMs) / 60000;
    const span = SPANS_MIN.find(minutes => points.length === 0 || minutes >= ageMin(points[0])) ?? SPANS_MIN.at(-1);
    const top = roundUp(Math.max(10, largest(points.map(point => point.value))));
    const x = point => 100 - (100 * Math.max(0, ageMin(point))) / span;
    const marks = runsOf(points, gapMs).flatMap(run => {
      const line = `M${run.map(point => `${x(point)} ${100 - (100 * point.value) / top}`).join('L')}h0`;
      return [svg('path', {class: 'area', d: `${line}V100H${x(run[0])}Z`}), svg('path', {class: 'line', d: line})];
    });
    plot.replaceChildren(...frame(title, top, format, [`${span} min ago`, `${span / 2} min ago`, 'now'], marks));

    const near = atMs => points.findLast(point => point.atMs <= atMs && atMs - point.atMs <= gapMs);
    plot.onpointerleave = () => (figure.textContent = format(near(Math.max(nowMs, points.at(-1)?.atMs))?.value));
    plot.onpointermove = ({clientX}) => {
      const {right, width} = plot.querySelector('svg').getBoundingClientRect();
      const point = near(nowMs - (60000 * span * (right - clientX)) / width);
      figure.textContent = point ? `${format(point.value)} at ${time(point.atMs).slice(11, -4)}` : format(null);
    };
    plot.onpointerleave();
  }

  return {element: card(title, figure, plot), show};
}

/** Charts of the broker's history, one for each [title, field, format]. Returns the element of its errors, and theirs. */
export function historyCharts(signal, query, series) {
  const charts = series.map(([title, field, format]) => ({field, ...timeChart(title, format)}));
  let samples = [];
  const error = poll(signal, async () => {
    const {samples: latest, now, period_ms} = await get(['history'], {...query, after: samples.at(-1)?.time ?? 0}, signal);
    samples = [...samples, ...latest].filter(sample => now - sample.time <= 60000 * SPANS_MIN.at(-1));
    for (const {field, show} of charts) show(samples.map(sample => ({atMs: sample.time, value: sample[field]})), now, GAP_PERIODS * period_ms);
  }, HISTORY_POLL_MS);
  return [error, h('div.charts', charts.map(chart => chart.element))];
}

/** Each partition's share. Where there are too many, a bar stands for the busiest of a range, so no peak is lost. */
export function shareChart(title) {
  const note = h('span.muted');
  const plot = h('div.chart');
  const format = share => share == null ? '–' : `${+(100 * share).toPrecision(2)}%`;

  function show(partitions, basis) {
    const perBar = Math.ceil(partitions.length / MOST_BARS);
    const peaks = Array.from({length: Math.ceil(partitions.length / perBar)}, (_, bar) =>
      partitions.slice(bar * perBar, (bar + 1) * perBar).reduce((a, b) => (b.share > a.share ? b : a)));
    const top = roundUp(largest(peaks.map(peak => peak.share)) || 1);
    const slot = 100 / peaks.length;
    const bars = peaks.map(({partition, share, hot}, bar) => {
      const height = (100 * share) / top;
      const box = {x: (bar + 0.14) * slot, y: 100 - height, width: 0.72 * slot, height, class: hot && 'hot'};
      return svg('rect', box, svg('title', `Partition ${partition}: ${format(share)}`));
    });
    note.textContent = basis;
    plot.replaceChildren(...frame(title, top, format, ['partition 0', String(partitions.length - 1)], bars));
  }

  return {element: card(title, note, plot), show};
}
