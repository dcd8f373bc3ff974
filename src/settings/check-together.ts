// What must hold between settings. In a run by hand it can be told only once the release's flags are known.
import { InputError } from '../lib/errors.ts';
import { unique } from '../lib/lists.ts';
import { certificateNames, MOST_NAME_BYTES, namesFit, servicesOf } from './names.ts';
import { readSettings } from './parse.ts';
import { FlagReader, objectName } from './reader.ts';
import { perCertificate, type RemoteSettings, type Settings } from './settings.ts';

function checkRemote({ kubeconfigSecrets, selector, namespaceSelector, targets }: RemoteSettings): void {
  if (namespaceSelector && !selector) {
    throw new InputError('--remote-namespace-selector needs --remote-selector, to say which Secrets are kubeconfigs.');
  }
  if (targets.length > 0 && kubeconfigSecrets.length === 0 && !selector) {
    throw new InputError('Remote targets need a cluster: add --remote-kubeconfig-secret or --remote-selector.');
  }
}

function checkNames(names: string[]): void {
  if (namesFit(names)) return;
  throw new InputError(
    `The certificate would have ${names.length} names, which is over the limit of ${MOST_NAME_BYTES} bytes: each takes ` +
      'its length and 3 more. Give fewer with --dns-name, --ip-address and --url, or use a wildcard such as *.example.com.',
  );
}

function checkSecrets({ secret, additional, caSecret, bundleSecret, issuer, rotation }: Settings): void {
  if (!objectName.test(caSecret)) {
    throw new InputError(
      `--secret "${secret}" leaves no room for "-ca": shorten it to 250 characters, or set --ca-secret.`,
    );
  }
  const secrets = [
    secret,
    ...additional.map((each) => each.secret),
    caSecret,
    ...(issuer.secret ? [issuer.secret] : []),
  ];
  if (unique(secrets).length < secrets.length) {
    throw new InputError(`--secret, --ca-secret and --issuer-secret must all differ, but are ${secrets.join(', ')}.`);
  }
  if (bundleSecret && secrets.includes(bundleSecret)) {
    throw new InputError(`--bundle-secret must hold no key, but ${bundleSecret} does. Give it a name of its own.`);
  }
  if (additional.length > 0 && issuer.type === 'provided')
    throw new InputError('--additional-certificate needs a CA to sign with, and --provided has none: keep one.');
  if (rotation.caToken && issuer.type !== 'own') {
    throw new InputError('--ca-rotation-token cannot replace a CA of yours: put the new CA into your Secret instead.');
  }
  if (rotation.certificateToken && issuer.type === 'provided') {
    throw new InputError('--cert-rotation-token cannot replace a provided certificate: update your Secret instead.');
  }
}

/** Nothing calls it, and the flags say whom it is for. */
function needsNoService({
  targets,
  registerFrom,
  extraNames,
  fields: { subject = [], usages = [] },
}: Settings): boolean {
  return targets.length === 0 && !registerFrom && [extraNames, subject, usages].some((each) => each.length > 0);
}

function checkServices(settings: Settings): void {
  const services = perCertificate(settings).flatMap(servicesOf);
  const twice = services.find((name, index) => services.indexOf(name) !== index);
  if (twice)
    throw new InputError(
      `Two certificates are for Service ${twice}. Leave it out of one, which may keep its names in --dns-name.`,
    );
}

export function checkTogether(settings: Settings): Settings {
  if (!settings.service && !needsNoService(settings))
    throw new InputError(
      `--service is missing, and no release was found that keeps Secret ${settings.namespace}/${settings.secret}. Check --namespace and --secret, or name the Service.`,
    );
  checkRemote(settings.remote);
  checkSecrets(settings);
  checkServices(settings);
  for (const each of perCertificate(settings)) checkNames(certificateNames(each));
  return settings;
}

export function parseSettings(flags: FlagReader, defaultNamespace: string): Settings {
  return checkTogether(readSettings(flags, defaultNamespace));
}
