import { readRows } from '../../inspect/list/rows.ts';
import { listText } from '../../inspect/list/text.ts';
import { CONNECTION_FLAGS, OUTPUT_FLAG } from '../../settings/flags.ts';
import { listReleases } from '../../settings/release/find.ts';
import { whyForbidden } from '../../settings/release/runners.ts';
import { ALL_NAMESPACES_FLAG, EXIT, type Command } from '../command.ts';

export const list: Command = {
  name: 'list',
  summary: 'Show each release with its expiry, CA stage, last successful run, renewal and drift',
  flags: { ...CONNECTION_FLAGS, ...ALL_NAMESPACES_FLAG, ...OUTPUT_FLAG },
  examples: [
    ['-A', 'Every release'],
    ['-n my-namespace -o wide', 'With dates and notes'],
  ],
  async run({ flags, connect, clock, log, print }) {
    const { client, namespace } = connect();
    const scope = flags.isOn('all-namespaces') ? undefined : namespace;
    const { releases: found, runners, forbidden } = await listReleases(client, scope);
    if (forbidden.length > 0) {
      const why = whyForbidden(forbidden, scope);
      const advice = `Ask for that right${scope ? '' : ', or name a namespace with -n'}.`;
      if (runners.length === 0) throw new Error(`No release can be seen, since ${why}. ${advice}`);
      log.warn(`Some releases or runs may be missing, since ${why}.`);
    }

    const releases = await readRows(client, found, clock.now(), scope);

    const style = { withNamespace: scope === undefined, isWide: flags.optional('output') === 'wide', now: clock.now() };
    const none = scope ? `No release was found in namespace ${scope}. Try -A.` : 'No release was found.';
    print({ releases }, () => (releases.length > 0 ? listText(releases, style) : none));
    return EXIT.ok;
  },
};
