// The converter's decisions, without Helm.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { readAdded } from '../../src/convert/added.ts';
import { readManifests } from '../../src/convert/manifests.ts';
import { withoutTargets } from '../../src/convert/named-targets.ts';
import { planConversion, planReleases } from '../../src/convert/plan.ts';
import { Report } from '../../src/convert/report.ts';
import { InputError } from '../../src/lib/errors.ts';
import { splitDocuments } from '../../src/lib/yaml/stream.ts';
import { toYaml } from './convert.ts';

/** `given(certificate)` stands for the user's values, and replaces whole keys. `given()` has those for all. */
export function plan(objects, { namespace = undefined, ignore = [], replace = [], add = [], given = () => ({}) } = {}) {
  const logged = [];
  const report = new Report({ warn: (message, { reason }) => logged.push({ reason, message }) }, ignore);
  const text = typeof objects === 'string' ? objects : toYaml(...objects);
  const ignoredFields = ignore.filter((each) => each.startsWith('spec.'));
  const manifests = readManifests(splitDocuments(Buffer.from(text)), report);
  const added = add.flatMap((file) => readAdded({ path: 'mine.yaml', content: Buffer.from(file) }, report));
  const conversion = planConversion(
    [...manifests, ...added],
    { namespace, ignoredFields, replacedIssuers: replace },
    report,
  );
  const merged = conversion.replacements.map((each) => ({
    ...each,
    values: { ...withoutTargets(each.values), ...given(each.leaf.manifest.name) },
    setByName: isDeepStrictEqual(given(each.leaf.manifest.name), given()) ? {} : given(each.leaf.manifest.name),
  }));
  const releases = merged.length > 0 ? planReleases(merged, conversion.input, report) : [];
  const removed = [...conversion.removals].flatMap(([{ kind, name }, paths]) =>
    paths.map((path) => [kind, name, ...path].join(' ')),
  );
  return {
    releases,
    values: releases[0]?.values,
    removed,
    warnings: logged.map(({ message }) => message).join('\n'),
    reasons: logged.map(({ reason }) => reason),
  };
}

export const refuses = (objects, message, options?) =>
  assert.throws(
    () => plan(objects, options),
    (error) => error instanceof InputError && !assert.match(error.message, message),
  );

/** Refused with that reason, and only warned of when the reason is ignored. */
export function refusesFor(reason, objects, message, options = {}) {
  refuses(objects, message, options);
  refuses(objects, new RegExp(`--ignore ${reason}\\.$`), options);
  assert.ok(plan(objects, { ...options, ignore: [...(options.ignore ?? []), reason] }).reasons.includes(reason));
}
