import { performance } from 'node:perf_hooks';

/** A clock that stands still while this process works, so that nobody else is blamed for its own load. */
export const idleTime = (): number => performance.eventLoopUtilization().idle;
