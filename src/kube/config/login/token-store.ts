// Keeps refreshed tokens in the user's kubeconfig, as kubectl does, and changes nothing else in it.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeText } from '../../../lib/decode-text.ts';
import { codeOf } from '../../../lib/errors.ts';
import { readKubeconfig } from '../kubeconfig-schema.ts';
import { meaningOf } from '../kubeconfig-text.ts';
import { LoginError } from './login.ts';
import { withToken } from './token-edit.ts';

export type ProviderConfig = Partial<Record<string, string>>;

export interface StoredUser {
  name: string;
  /** The kubeconfig that defines it. */
  file: string;
}

const LOCK_TRIES = 40;
const LOCK_PAUSE = 50;

/** Undefined when the file no longer tells. */
export function storedConfig({ name, file }: StoredUser): ProviderConfig | undefined {
  try {
    // A pipe, as in --kubeconfig <(…), can be read only once.
    if (!fs.statSync(file).isFile()) return undefined;
    const { users } = readKubeconfig(meaningOf(decodeText(fs.readFileSync(file))));
    return users.find((each) => each.name === name)?.user['auth-provider']?.config;
  } catch {
    return undefined;
  }
}

function textWith({ name, file }: StoredUser, tokens: ProviderConfig): string {
  let text = decodeText(fs.readFileSync(file));
  for (const [field, value = ''] of Object.entries(tokens)) text = withToken(text, name, field, value);
  return text;
}

/** A refresh token may be good for one use only, so it is not spent unless its successor can be kept. */
export function checkStorable(user: StoredUser): void {
  let advice = 'Make that a writable file';
  try {
    fs.accessSync(user.file, fs.constants.W_OK);
    if (storedConfig(user)) {
      advice = 'Let any kubectl command refresh it';
      textWith(user, { 'id-token': 'on trial', 'refresh-token': 'on trial' });
      return;
    }
  } catch {
    // The message below covers every cause.
  }
  throw new LoginError(
    `The kubeconfig's OIDC token has expired, and a new one could not be stored in ${user.file}. ${advice}, or log in again.`,
  );
}

/** By a rename, so that neither a full disk nor a crash leaves half a file. */
function replaceFile(file: string, text: string): void {
  const { mode, uid, gid, nlink } = fs.statSync(file);
  const beside = `${file}.${randomBytes(4).toString('hex')}.tmp`;
  try {
    fs.writeFileSync(beside, text, { mode: 0o600, flag: 'wx', flush: true });
    fs.chownSync(beside, uid, gid);
    fs.chmodSync(beside, mode);
    if (nlink === 1) fs.renameSync(beside, file);
    else fs.writeFileSync(file, text);
  } catch (error) {
    // A file that is mounted by itself, or lies in a folder of someone else's, can only be written in place.
    if (!['EACCES', 'EPERM', 'EBUSY', 'EROFS'].includes(codeOf(error) ?? '')) throw error;
    fs.writeFileSync(file, text);
  } finally {
    if (fs.existsSync(beside)) fs.rmSync(beside);
  }
}

/** kubectl's lock. It is held for moments, so one that stays was left by a crash, and must not cost the tokens. */
async function takeLock(lock: string): Promise<boolean> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    try {
      fs.writeFileSync(lock, '', { flag: 'wx' });
      return true;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') break;
      await sleep(LOCK_PAUSE);
    }
  }
  return false;
}

export async function storeTokens(user: StoredUser, tokens: ProviderConfig): Promise<void> {
  const lock = `${user.file}.lock`;
  const isLocked = await takeLock(lock);
  try {
    replaceFile(fs.realpathSync(user.file), textWith(user, tokens));
  } finally {
    if (isLocked) fs.rmSync(lock, { force: true });
  }
}
