import type { Note } from '../model/finding.ts';
import type { Step } from '../steps.ts';

const NOTE: Note = {
  reason: 'SkipsVerification',
  message:
    'Clear insecureSkipTLSVerify, which excludes a caBundle. Remove it from the manifest that renders this object: ' +
    'the API server refuses an upgrade that sets it again',
};

/** Adds a warning to a patch that also clears insecureSkipTLSVerify. */
export function withSkipWarning(step: Step): Step {
  const clears = step.action === 'PatchBundle' && step.changes.some(({ entry }) => entry.skipsVerification);
  return clears ? { ...step, notes: [...step.notes, NOTE] } : step;
}
