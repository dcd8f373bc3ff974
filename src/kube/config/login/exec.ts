// A kubeconfig's credential plugin, run as client-go runs it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { isatty } from 'node:tty';
import { lookPath } from '@kubernetes/client-node/dist/exec_credential_policy.js';
import { load } from 'js-yaml';
import { codeOf, messageOf } from '../../../lib/errors.ts';
import { isRecord } from '../../objects.ts';
import type { Access } from '../access.ts';
import type { ExecConfig } from '../kubeconfig-schema.ts';
import { checkMayRun } from './kuberc.ts';
import { LoginError, type Identity } from './login.ts';

const VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];

function failure({ command }: ExecConfig, what: string): LoginError {
  return new LoginError(`The kubeconfig's credential plugin "${command}" ${what}`);
}

function notFound(exec: ExecConfig): LoginError {
  return failure(exec, `was not found. ${exec.installHint.trim() || 'Install it, or correct its command.'}`);
}

/** As in kubectl, a bare name is looked up on our own PATH, and not on one that `exec.env` sets. */
function programOf(exec: ExecConfig): string {
  const program = basename(exec.command) === exec.command ? lookPath(exec.command) : exec.command;
  if (!program) throw notFound(exec);
  return program;
}

function isInteractive(exec: ExecConfig): boolean {
  const mode = exec.interactiveMode || 'IfAvailable';
  if (!['Never', 'IfAvailable', 'Always'].includes(mode))
    throw failure(exec, `has interactiveMode "${mode}": give Never, IfAvailable or Always.`);
  if (mode === 'Always' && !isatty(0))
    throw failure(exec, 'has interactiveMode Always, but standard input is not a terminal. Run this in one.');
  return mode !== 'Never' && isatty(0);
}

function clusterInfo(cluster: Access['cluster'], ca: Buffer | undefined): Record<string, unknown> {
  const fields = {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'certificate-authority-data': ca?.toString('base64'),
    'proxy-url': cluster.proxyUrl,
    'disable-compression': cluster.disableCompression,
  };
  const given = Object.entries(fields).filter(([, value]) => value);
  return { ...Object.fromEntries(given), config: cluster.execExtension ?? null };
}

async function outputOf(exec: ExecConfig, info: string, interactive: boolean): Promise<string> {
  const added = Object.fromEntries(exec.env.map(({ name, value }) => [name, value]));
  const child = spawn(programOf(exec), exec.args, {
    env: { ...process.env, ...added, KUBERNETES_EXEC_INFO: info },
    // A pipe is not handed down: whatever the plugin leaves running would keep our caller waiting for its end.
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', isatty(2) ? 'inherit' : 'pipe'],
  });
  child.stderr?.on('data', (chunk: Buffer) => process.stderr.write(chunk));
  // After a timeout it must not go on reading the user's terminal.
  const end = (): void => void child.kill();
  process.once('exit', end);
  try {
    const [output] = await Promise.all([child.stdout ? text(child.stdout) : '', once(child, 'exit')]);
    if (child.exitCode === 0) return output;
  } finally {
    process.off('exit', end);
  }
  const how = child.signalCode ? `was ended by ${child.signalCode}` : `failed with exit code ${child.exitCode ?? ''}`;
  throw failure(exec, `${how}. See what it printed, and log in again.`);
}

/** Errors never quote the output, which may hold a credential. */
function statusIn(output: string, exec: ExecConfig): Record<string, unknown> {
  let answer: unknown;
  try {
    answer = load(output, { json: true });
  } catch {
    answer = undefined;
  }
  if (!isRecord(answer) || !isRecord(answer.status))
    throw failure(exec, 'did not print an ExecCredential with a status. Check its command and args.');
  if ((answer.apiVersion ?? exec.apiVersion) !== exec.apiVersion)
    throw failure(exec, `does not answer in ${exec.apiVersion}. Set exec.apiVersion to the version that it uses.`);
  return answer.status;
}

function identityIn(status: Record<string, unknown>, exec: ExecConfig): Identity {
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp']
    .map((field) => status[field])
    .map((value) => (typeof value === 'string' && value ? value : undefined));
  if (!cert !== !key) throw failure(exec, 'gave only one of a client certificate and its key.');
  if (!token && !cert) throw failure(exec, 'gave neither a token nor a client certificate. Log in again.');
  try {
    if (cert) createSecureContext({ cert, key, ca: [] });
  } catch (error) {
    throw failure(exec, `gave a client certificate and key that cannot be used (${codeOf(error) ?? 'unreadable'}).`);
  }
  const expiresAt = expiry === undefined ? undefined : Date.parse(expiry);
  if (Number.isNaN(expiresAt)) throw failure(exec, 'gave an expirationTimestamp that is not an RFC 3339 time.');
  return { token, cert, key, expiresAt };
}

export async function runPlugin(
  exec: ExecConfig,
  cluster: Access['cluster'],
  ca: Buffer | undefined,
): Promise<Identity> {
  const { apiVersion, command, provideClusterInfo } = exec;
  if (!command) throw new LoginError("The kubeconfig's user has an exec section without a command. Add one.");
  if (!VERSIONS.includes(apiVersion))
    throw failure(exec, `has apiVersion "${apiVersion}": give ${VERSIONS.join(' or ')}, and update the plugin.`);
  checkMayRun(command);
  const interactive = isInteractive(exec);
  const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(cluster, ca) : undefined };
  const output = await outputOf(exec, JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }), interactive).catch(
    (error: unknown) => {
      if (error instanceof LoginError) throw error;
      if (codeOf(error) === 'ENOENT') throw notFound(exec);
      // Node's own message may quote an argument or a variable.
      throw failure(exec, `cannot be started (${codeOf(error) ?? messageOf(error)}). Check its command, args and env.`);
    },
  );
  return identityIn(statusIn(output, exec), exec);
}
