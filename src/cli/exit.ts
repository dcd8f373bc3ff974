export interface Ending {
  code: number;
  /** Work was abandoned, and may still be going on. */
  hasTimedOut?: boolean;
}

const flushed = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((resolve) => stream.write('', resolve));

const isLookingUpAName = (): boolean => process.getActiveResourcesInfo().includes('GetAddrInfoReqWrap');

/** Ends the process now, whatever connections are open, but lets output to a pipe arrive. */
export async function exit({ code, hasTimedOut }: Ending): Promise<never> {
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  // process.exit waits for Node's threads, and a DNS lookup or a large key can hold one far beyond --timeout. Nothing
  // cancels those, so the process is replaced with one that only exits. Windows cannot do that.
  if ((hasTimedOut === true || isLookingUpAName()) && process.platform !== 'win32')
    process.execve?.(process.execPath, ['node', '--eval', `process.exit(${code})`]);
  process.exit(code);
}
