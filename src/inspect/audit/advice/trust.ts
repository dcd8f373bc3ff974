// Advice on certificates and caBundles, in terms of whatever manages the entry.
import { KINDS } from '../../../cluster/targets/kinds.ts';
import { covers } from '../../../lib/addresses.ts';
import { someOf, unique } from '../../../lib/lists.ts';
import { isUnder } from '../../../pki/chain.ts';
import type { FoundRelease } from '../../../settings/release/found.ts';
import { objectName } from '../../../settings/reader.ts';
import { howToAdd } from '../../routes.ts';
import { releaseName, showsOurs } from '../keepers.ts';
import type { Manager } from '../manager.ts';
import { advice, blamedFor, factsOf, helmReleaseOf, type Advice, type Advisor, type Case } from './case.ts';
import { adviseOnCertManager } from './cert-manager.ts';
import { mountedSecret, repairFromSecret } from './from-secret.ts';
import { remedyFor } from './remedy.ts';
import { kubectlIn, restartInWords, restartOf, workloadsOf } from './restart.ts';

const SWITCH = 'webhook-certs would renew it and keep the caBundle in step: add it to the chart (docs/switching.md).';

const restartFlags = ({ pods }: Case): string[] => workloadsOf(pods).flatMap((name) => ['--restart', name]);

/** The name is a label's or an annotation's, and so can be any text. */
const releaseWords = ({ name, namespace, secret }: FoundRelease): string[] => [
  objectName.test(name) ? name : `--secret=${secret}`,
  '-n',
  namespace,
];

function adviseOnOurs(keeper: FoundRelease, isAboutPods: boolean, about: Case): Advice {
  const { ours } = about.tools;
  const sentences = [
    `See why ${releaseName(keeper)} has not mended it with "${ours('status', ...releaseWords(keeper))}".`,
    // Without the Secret, a certificate that was not renewed looks the same as one that a pod did not load.
    isAboutPods
      ? 'reconcile mends the caBundle, renews the certificate if it must, and restarts a pod only if that does not load it.'
      : 'reconcile mends the caBundle.',
  ];
  return advice(sentences, [ours('reconcile', ...releaseWords(keeper), ...(isAboutPods ? restartFlags(about) : []))]);
}

function adoption(about: Case): string | undefined {
  const { route, peers, tools, pods } = about;
  const [{ service }, secret] = [route.entry, mountedSecret(pods)];
  if (!service || !secret) return undefined;
  const targets = unique(peers.map(({ entry: { target } }) => `--${KINDS[target.kind].flag}=${target.name}`));
  const which = ['-n', service.namespace, `--service=${service.name}`, `--secret=${secret.name}`];
  const command = tools.ours('reconcile', ...which, ...targets, ...restartFlags(about));
  return `Or let webhook-certs adopt it once, which overwrites that Secret and sets up no renewal: "${command}".`;
}

/** For a manager that made the certificate once. `again` says how to have it make another. */
function madeOnce(origin: (about: Case) => string | undefined, again: (about: Case) => string): Advisor {
  return (finding, about) => {
    const servers = blamedFor(finding, about);
    const remedy = remedyFor(finding, about);
    const secret = mountedSecret(factsOf(servers, about));
    const restart = restartInWords(servers, about);
    if (remedy === 'certificate') {
      const ifRenewed = secret && `If Secret ${secret.name} has a newer certificate, ${restart}. If not:`;
      const steps = `${again(about)}, and restart the pods. Calls fail until they have restarted.`;
      return advice([origin(about), ifRenewed, steps, adoption(about), SWITCH]);
    }
    const { cas } = about.route.entry;
    if (remedy === 'restart' && (secret || servers.every(({ chain }) => cas.some((ca) => isUnder(chain, ca))))) {
      const { fix, commands } = restartOf(servers, about);
      const words = commands.length > 0 ? 'Restart the pods: the server does not reload its certificate.' : finding.fix;
      return advice([origin(about), words, fix, SWITCH], commands);
    }
    const repair = repairFromSecret(servers, about);
    const conflict =
      about.route.entry.manager === 'helm' && "If they add a CA, Helm 4's next upgrade needs --force-conflicts.";
    if (repair) return advice([origin(about), repair.fix, conflict, SWITCH], repair.commands);
    const byHand =
      finding.reason === 'StalePod'
        ? `${finding.fix ?? ''} If each pod makes its own CA, that cannot help: give them one Secret, or run one replica.`
        : `If the caBundle is current, ${restart}. If not, add the CA of the server's certificate to it, as base64 of its PEM, with any intermediate that the server does not send.`;
    return advice([origin(about), byHand, SWITCH]);
  };
}

function upgrading(about: Case): string {
  const secret = mountedSecret(about.pods);
  const remove = secret ? `its Secret ("${kubectlIn(about, 'delete', `secret/${secret.name}`)}")` : 'its Secret';
  return `For a new one, delete ${remove}, upgrade ${helmReleaseOf(about.route.entry) ?? 'its release'}`;
}

function unknownOrigin({ route }: Case): string | undefined {
  const release = helmReleaseOf(route.entry);
  return release && `It belongs to ${release}, whose next upgrade may write the caBundle again.`;
}

const adviseOnUnknown = madeOnce(
  unknownOrigin,
  ({ route }) => `Give the server a new certificate for ${route.entry.host}, put its CA into the caBundle`,
);

const adviseOnController: Advisor = (finding, about) => {
  const { controller = { name: '' }, fieldManager } = about.route.entry;
  const as = fieldManager && fieldManager !== controller.name ? `, as field manager ${fieldManager},` : '';
  const keeps = `${controller.name}${as} keeps this certificate and caBundle itself, and would undo an edit.`;
  const isServer = controller.isServer ?? about.pods.some(({ programs }) => programs.includes(fieldManager ?? ''));
  const [workload] = workloadsOf(about.pods);
  if (!isServer && finding.reason !== 'StalePod')
    return advice([keeps, controller.pointer ?? 'Check that it runs, read its log, and restart it.']);
  const read = `Read its log${workload ? ` ("${kubectlIn(about, 'logs', workload)}")` : ''}`;
  if (finding.reason === 'NameMissing')
    return advice([keeps, `${read}, and give it the Service's name in its settings.`]);
  const { fix, commands } = restartOf(blamedFor(finding, about), about);
  const words = isServer ? `${read}, and restart it: it checks both when it starts.` : 'Restart the pods.';
  return advice([keeps, words, fix], commands);
};

const adviseOnOpenShift: Advisor = (finding, about) => {
  const source = "OpenShift's service CA injects the caBundle.";
  if (finding.reason === 'StalePod') {
    const { fix, commands } = restartOf(blamedFor(finding, about), about);
    return advice([source, 'Restart the pods.', fix], commands);
  }
  const steps = "Check the Service's serving-cert-secret-name annotation, delete that Secret to have it issued anew";
  return advice([source, `${steps}, and ${restartInWords(about.route.servers, about)}.`]);
};

const ADVISORS: Record<Manager, Advisor> = {
  'cert-manager': adviseOnCertManager,
  controller: adviseOnController,
  openshift: adviseOnOpenShift,
  certgen: madeOnce(() => 'kube-webhook-certgen made the certificate once, and nothing renews it.', upgrading),
  helm: madeOnce(
    ({ route }) =>
      `${helmReleaseOf(route.entry) ?? 'Helm'} rendered the caBundle, as with genCA, and nothing renews it.`,
    upgrading,
  ),
  // No release was found that keeps it.
  'webhook-certs': adviseOnUnknown,
  unknown: adviseOnUnknown,
};

function adviseOnSkipping({ route: { entry, servers } }: Case): Advice {
  const names = servers.flatMap(({ chain }) => (chain && !covers(chain[0].names, entry.host) ? [chain[0].names] : []));
  const first = names[0]
    ? `It needs a new certificate first, for ${entry.host}: it serves one for ${someOf([...names[0]]) || 'no name'}, so a caBundle alone would break it.`
    : `First make sure that it serves a lasting certificate for ${entry.host}.`;
  const then =
    'Then replace insecureSkipTLSVerify with a caBundle. webhook-certs does both for the names in targets.apiServices.';
  return advice([first, then, `To accept the risk, give --ignore SkipsVerification:${entry.target.name}.`]);
}

export const adviseOnTrust: Advisor = (finding, about) => {
  const { route } = about;
  const { keeper, neighbour, manager, target } = route.entry;
  if (finding.reason === 'SkipsVerification') return adviseOnSkipping(about);
  const remedy = remedyFor(finding, about);
  if (keeper) return adviseOnOurs(keeper, !finding.reason.startsWith('Bundle'), about);
  const isInjected = about.injected?.is === 'ready' || (manager === 'controller' && !showsOurs(route));
  if (!neighbour || isInjected) return ADVISORS[manager](finding, about);
  if (remedy !== 'agreement') return adviseOnOurs(neighbour, true, about);
  const repair = repairFromSecret(blamedFor(finding, about), about);
  const cause = `Its server has the certificate of ${releaseName(neighbour)}. ${howToAdd(target)}`;
  return advice([cause, repair && `Until then: ${repair.fix}`], repair?.commands);
};
