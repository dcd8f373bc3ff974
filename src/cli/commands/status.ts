import { readStatus } from '../../inspect/status/report.ts';
import { statusText } from '../../inspect/status/text.ts';
import { OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { findReleases } from '../../settings/release/find.ts';
import { ALL_NAMESPACES_FLAG, EXIT, RELEASE_ARGUMENT, type Command } from '../command.ts';
import { openToRead } from '../open-release.ts';
import { printEach } from '../releases.ts';

export const status: Command = {
  name: 'status',
  summary: 'Show the certificates, the targets, the pods, the renewal and what reconcile would do',
  argument: RELEASE_ARGUMENT,
  flags: { ...RELEASE_FLAGS, ...ALL_NAMESPACES_FLAG, ...OUTPUT_FLAG },
  examples: [
    ['my-release -n my-namespace', 'One release'],
    ['-A -o json', 'Every release, for a script'],
  ],
  async run(invocation) {
    const releases = await findReleases(invocation);
    return printEach(invocation, releases, async (found) => {
      const release = await openToRead(invocation, found);
      const report = await readStatus(release, found);
      return { code: report.healthy ? EXIT.ok : EXIT.failed, data: report, text: statusText(report, release.now()) };
    });
  },
};
