import {post} from './api.js';
import {openForm} from './dialog.js';
import {h} from './dom.js';
import {count, plural} from './format.js';
import {findings, topicsField} from './link-widgets.js';

export function verify(name) {
  const route = ['links', name, 'verify'];
  const progress = h('p.outcome.muted', {role: 'status'});
  const found = findings();

  /** The broker gives up a verification that nobody asks after, so closing the dialog ends it. */
  async function compare(topics) {
    let report = await post(route, {topics});
    while (!report.done && progress.isConnected) {
      if (report.partitions) progress.textContent = `Compared ${count(report.partitions_compared)} of ${plural(report.partitions, 'partition')}…`;
      report = await post(route, {id: report.id});
    }
    return report;
  }

  openForm({
    title: `Verify ${name}`,
    action: 'Verify',
    content: [
      h('p', 'This reads all the data on both sides, unthrottled, and changes nothing. Keep this dialog open until it is done.'),
      topicsField(),
      progress,
      found.element,
    ],
    async submit({topics}) {
      found.show({});
      progress.textContent = 'Comparing…';
      const report = await compare(topics || undefined).finally(() => progress.replaceChildren());
      found.show(report);
      const compared = `${plural(report.partitions_compared, 'partition')} and ${plural(report.groups_compared, 'group')}`;
      if (!report.same) throw new Error(`The copy differs from the source, or could not be compared. Looked at ${compared}.`);
      return `The copy is the same as the source, in ${compared}.`;
    },
  });
}
