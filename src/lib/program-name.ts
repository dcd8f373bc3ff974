import { basename } from 'node:path';

/** What a person types to run this program. */
export const PROGRAM = basename(process.argv[1] ?? '').startsWith('kubectl-')
  ? 'kubectl webhook-certs'
  : 'webhook-certs';
