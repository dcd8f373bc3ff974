/** Wrong settings or input. Trying again cannot help, so the process exits with 2. */
export class InputError extends Error {}

/** A run by hand was sent to something that nobody answers for. It writes nothing more, not even an Event. */
export class OverreachError extends InputError {}

/** SIGTERM or SIGINT ended the run, as when an upgrade replaces a release Job that still lingers. */
export class StoppedError extends Error {
  constructor(advice = 'Nothing was changed, so run it again.') {
    super(`Stopped by a signal. ${advice}`);
  }
}

export function messageOf(error: unknown): string {
  // A host with several addresses fails with an AggregateError that has no message of its own.
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}
