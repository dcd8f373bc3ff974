// What the manual promises of a run that nobody disturbs.
import assert from 'node:assert/strict';
import { DAY } from './user.ts';

const hasFailed = ({ findings }) => findings.some(({ level }) => level === 'error' || level === 'invalid');
const inBundles = (user) => new Set(user.entries.flatMap(({ cas, target }) => (target.isDeleted ? [] : cas)));

/** The CAs that the user wants to stay. */
function wanted(user, { settings }) {
  const { userCa, servingSecret } = user.world;
  return { own: user.keys.slice(0, 1), ca: [userCa], provided: servingSecret?.cas ?? [] }[settings.issuer.type];
}

function checkSuccessMeansTrusted(user, run) {
  const served = [user.leaf, ...(user.world.arePodsHidden ? [] : user.podLeaves)];
  for (const entry of user.entries.filter(({ target }) => run.answersFor(target))) {
    assert.ok(!entry.target.isDeleted && !entry.target.isDown, 'success while a target is missing or out of reach');
    assert.ok(
      served.every((leaf) => user.accepts(entry, leaf)),
      'success while requests are refused',
    );
    assert.ok(!entry.cas.some((ca) => user.leaked.has(ca)), 'success while a leaked CA is trusted');
  }
  for (const ca of user.leaked) ca.isBanned = true;
}

function checkMended(user, run, before) {
  const { leaf, keys } = user;
  const { issuer, certificate, ca } = run.settings;
  assert.ok(
    user.entries.every((entry) => user.accepts(entry, leaf)),
    'it did not mend the release',
  );
  for (const entry of user.entries)
    assert.ok(
      wanted(user, run).every((each) => entry.cas.includes(each) || user.timeLeft(each) < 0),
      'a wanted CA is not published',
    );
  const needed = user.world.arePodsHidden ? [] : user.podLeaves.map((each) => each.issuer);
  for (const each of needed.filter(
    (one) => (before.cas.has(one) || one === before.inSecret) && user.timeLeft(one) > 0 && !user.hurried.has(one),
  ))
    assert.ok(
      user.entries.every(({ cas }) => cas.includes(each)),
      "a pod's CA was not copied",
    );
  // Beside a certificate that Helm rendered, no CA is made until one has to sign.
  const needsNoCa = user.world.servingSecret.isRenderedByHelm && keys.length === 0;
  assert.equal(keys.length, issuer.type === 'own' && !needsNoCa ? 1 : 0, 'a key that signs no more was kept');
  if (issuer.type === 'provided') return;
  const [signer] = wanted(user, run);
  assert.ok(
    user.timeLeft(leaf) > certificate.renewBefore - 60_000 || leaf.notAfter >= signer?.notAfter,
    'it did not renew',
  );
  if (issuer.type === 'own' && !needsNoCa)
    assert.ok(user.timeLeft(signer) > ca.renewBefore - 60_000, 'it did not replace the CA');
  if (user.world.servingSecret.issuedByUs || issuer.type === 'ca') assert.equal(leaf.issuer, signer, 'an old CA signs');
  if (before.asksForNewCa) assert.ok(!before.allCas.includes(leaf.issuer), 'it did not rotate the CA');
  if (before.asksForNewCertificate) assert.notEqual(leaf, before.leaf, 'it did not rotate the certificate');
}

/** A CA that nothing needs goes after the overlap; with the pods out of sight, after a certificate's lifetime. */
function checkCleared(user, run) {
  const { now, arePodsHidden, servingSecret } = user.world;
  const isInUse = (ca) => wanted(user, run).includes(ca) || user.leaf.issuer === ca;
  const present = inBundles(user);
  for (const ca of user.allCas) {
    if (!present.has(ca) || isInUse(ca)) ca.idleSince = undefined;
    else ca.idleSince ??= now;
    if (ca.idleSince === undefined) continue;
    assert.ok(user.timeLeft(ca) >= -60_000, 'an expired CA is still trusted');
    if (user.podLeaves.some(({ issuer }) => issuer === ca) && !arePodsHidden) continue;
    const wait = arePodsHidden && !run.settings.rotation.dropUnseen ? 366 * DAY : DAY;
    const hasJustChanged = wait > DAY && now - servingSecret.changedAt < DAY;
    assert.ok(now <= ca.idleSince + wait + 60_000 || hasJustChanged, 'a CA that nothing needs is still trusted');
  }
}

/** A target that is out of reach holds back a change of CA, but never lets the certificate run out for the others. */
function checkKeptAlive(user, run, before) {
  const { leaf, world } = user;
  const { certificate, issuer } = run.settings;
  const inService = before.leaf ? [before.leaf] : world.arePodsHidden ? [] : user.podLeaves;
  if (issuer.type === 'provided' || inService.length === 0) return;
  const [{ issuer: ca }] = inService;
  const canRenew = before.keys.includes(ca) && user.isGood(inService[0]) && user.timeLeft(ca) > certificate.validity;
  const isTrusted = inService.every((each) => each.issuer === ca) && !user.cameBack.has(ca);
  if (canRenew && isTrusted && before.leaf)
    assert.ok(
      user.timeLeft(leaf) > certificate.renewBefore - 60_000,
      'a target that is out of reach held a renewal back',
    );
  if (canRenew && isTrusted && ca.wasAlone) assert.ok(leaf, 'a target that is out of reach held a repair back');
  const longest = Math.max(...[leaf, ...user.podLeaves].map((each) => (each ? user.timeLeft(each) : 0)));
  const isUserCaEnding = issuer.type === 'ca' && user.timeLeft(world.userCa) < certificate.renewBefore;
  if (before.leaf && !isUserCaEnding && !before.wasServing)
    assert.ok(user.isGood(leaf), 'it waited with a certificate that nobody accepts');
  if (before.leaf && !isUserCaEnding)
    assert.ok(longest > certificate.renewBefore / 10, 'it let the certificate run out');
}

export function beforeRun(user, run) {
  const { leaf, keys, allCas } = user;
  const isOurs = run.settings.issuer.type === 'own';
  // The token of a first install asks for nothing.
  const asksForNewCa = isOurs && user.asksForNewCa(run) && (keys.length > 0 || leaf !== undefined);
  return {
    leaf,
    keys,
    allCas,
    cas: inBundles(user),
    inSecret: user.world.servingSecret?.cas.find((ca) => ca === leaf.issuer),
    wasServing: [leaf, ...user.podLeaves].some((each) => user.isGood(each)),
    asksForNewCa,
    asksForNewCertificate: user.asksForNewCertificate(run),
  };
}

/** `isStuck`: the user has left something that only they can put right. */
export function checkRun(user, run, before, isStuck) {
  const { role, rotation, distrust } = run.settings;
  const says = (level, reason?) =>
    run.findings.some((each) => each.level === level && (!reason || each.reason === reason));
  if (says('warning', 'OtherManager')) return void assert.ok(run.mayYield, 'it stood by for no reason');
  if (says('invalid') && (isStuck || distrust.length > 0)) return;
  assert.ok(!says('invalid'), 'it refused good input');
  if (isStuck && role.precedesHelm) return;

  const named = (ca) => distrust.includes(ca.fingerprint) || (before.asksForNewCa && rotation.leaked);
  for (const ca of before.cas) if (named(ca) && user.world.targets.every(({ isDown }) => !isDown)) user.leaked.add(ca);
  if (!hasFailed(run) && !role.precedesHelm) checkSuccessMeansTrusted(user, run);
  if (!user.world.targets.every((target) => run.answersFor(target) && !target.isDeleted)) return;
  if (user.world.targets.some(({ isDown }) => isDown)) return checkKeptAlive(user, run, before);
  checkMended(user, run, before);
  checkCleared(user, run);
  for (const ca of user.allCas) ca.wasAlone = ca === user.leaf.issuer;
  const reported = run.findings.filter(({ reason }) => reason === 'UnknownCa').length > 0;
  const isStray = (ca) => !user.known.has(ca) && !user.served.has(ca);
  if ([...inBundles(user)].some(isStray)) assert.ok(reported, 'a CA that nothing needs went unreported');
}

/** Returns whether it has succeeded. `hadTime`: the kubelet has delivered whatever an earlier run has stored. */
export function checkLeaving(user, run, hadTime) {
  const { world } = user;
  const [[leaf], cas] = [run.successor.chain, run.successor.cas];
  const isWaiting = run.findings.some(({ waitUntil }) => waitUntil > world.now);
  const isStuck = ({ isStuck, leaf: served }) => isStuck && served !== leaf;
  if (hasFailed(run) || isWaiting) {
    const isRefused = run.findings.some(({ reason }) => reason === 'Distrusted') && cas[0].isReplaced;
    const keepsLeaked = world.arePodsHidden && run.findings.some(({ reason }) => reason === 'CaKept');
    const hasCause =
      isRefused ||
      keepsLeaked ||
      world.pods.some(isStuck) ||
      world.targets.some(({ isDown, isDeleted }) => isDown || isDeleted);
    assert.ok(hasCause || !hadTime, `it did not leave: ${run.findings.map(({ message }) => message)}`);
    return false;
  }
  // Helm's next command leaves only that CA in the bundles.
  const seen = world.arePodsHidden
    ? []
    : world.pods.filter(({ isStopped }) => !isStopped).flatMap((pod) => pod.leaf ?? []);
  for (const entry of user.entries)
    for (const served of [user.leaf, ...seen])
      assert.ok(
        user.accepts(entry, served) && user.accepts(entry, served, cas),
        'it left while requests would be refused',
      );
  return true;
}
