// What an API server tells anyone about itself.
import { networkInterfaces } from 'node:os';
import * as v from 'valibot';
import { canonicalHost } from '../lib/addresses.ts';
import type { Client } from './client.ts';

const VERSION = v.pipe(v.string(), v.parseJson(), v.object({ minor: v.string() }));
const ADDRESSES = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ serverAddressByClientCIDRs: v.array(v.object({ serverAddress: v.string() })) }),
);

async function textAt(client: Client, path: string): Promise<string | undefined> {
  const result = await client.peek(path);
  return 'text' in result ? result.text : undefined;
}

/** 36 for Kubernetes 1.36, and 0 if it does not say. */
export async function minorVersion(client: Client): Promise<number> {
  const parsed = v.safeParse(VERSION, await textAt(client, '/version'));
  return parsed.success ? parseInt(parsed.output.minor, 10) || 0 : 0;
}

/** By the address that it advertises. The kubeconfig's may be on loopback and lead elsewhere, as with kind or a tunnel. */
export async function runsOnThisMachine(client: Client): Promise<boolean> {
  const parsed = v.safeParse(ADDRESSES, await textAt(client, '/api'));
  const advertised = parsed.success ? parsed.output.serverAddressByClientCIDRs : [];
  const own = Object.values(networkInterfaces()).flatMap((each = []) =>
    each.map(({ address }) => canonicalHost(address)),
  );
  return advertised.some(({ serverAddress }) => own.includes(canonicalHost(serverAddress.replace(/:\d+$/, ''))));
}
