// The tools that the benchmark compares, each on its default values, and how a user of each changes the CA.
import { readFileSync } from 'node:fs';
import { startCertManager, stopCertManager } from '../support/cert-manager.ts';
import { attempt } from '../support/process.ts';
import { baseline, ours, WITH_WATCH } from './releases.ts';

export const HAS_CERTGEN = Boolean(process.env.CERTGEN);

const ofOurs = (title, values) => ({
  title,
  create: (helm) => ours(helm, values),
  rotate: (release) => release.upgrade({ rotation: { ca: 'once' } }),
});

/** `resident` matches the command lines of its processes that stay. */
export const CONTENDERS = {
  defaults: ofOurs('webhook-certs', {}),
  watch: { ...ofOurs('webhook-certs with watch', WITH_WATCH), resident: '/app/main.js watch' },
  certgen: {
    title: HAS_CERTGEN ? 'kube-webhook-certgen' : "certgen's Jobs, doing nothing",
    isStandIn: !HAS_CERTGEN,
    create: (helm) => baseline(helm, 'certgen'),
    async rotate(release) {
      await release.objects.delete('Secret', release.secretName);
      await release.upgrade();
    },
  },
  certManager: {
    title: 'cert-manager',
    create: (helm) => baseline(helm, 'cert-manager'),
    prepare: startCertManager,
    remove: stopCertManager,
    // The Certificate is self-signed, as kubebuilder's is, so each new one is a new CA.
    rotate: (release) => release.objects.delete('Secret', release.secretName),
    resident: '^/(controller|cainjector)$',
  },
};

export async function residentMiB({ resident }) {
  if (!resident) return 0;
  const ids = (await attempt('pgrep', ['--full', resident])).stdout.match(/\d+/g);
  if (!ids) throw new Error(`No process matches ${resident}.`);
  const kibOf = (id) => Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${id}/status`, 'utf8'))[1]);
  return ids.reduce((sum, id) => sum + kibOf(id), 0) / 1024;
}
