import type { Command } from '../command.ts';
import { audit } from './audit.ts';
import { check } from './check.ts';
import { cleanup } from './cleanup.ts';
import { completion } from './completion.ts';
import { convert } from './convert.ts';
import { leave } from './leave.ts';
import { list } from './list.ts';
import { reconcile } from './reconcile.ts';
import { rotate } from './rotate.ts';
import { serve } from './serve.ts';
import { status } from './status.ts';
import { unregister } from './unregister.ts';
import { watch } from './watch.ts';

/** In the order of the help. */
export const COMMANDS: Command[] = [
  audit,
  list,
  status,
  check,
  rotate,
  reconcile,
  convert,
  leave,
  watch,
  serve,
  unregister,
  cleanup,
  completion,
];
