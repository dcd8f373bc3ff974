// What the manual promises of every single write, whatever else is going on.
import assert from 'node:assert/strict';
import { BLUR, HOUR } from './user.ts';

function checkBundle(user, run, entry, before) {
  const { now } = user.world;
  assert.ok(user.entries.includes(entry), "another's entry was changed");
  for (const leaf of [user.leaf, ...user.podLeaves].filter((each) => user.accepts(entry, each, before))) {
    if (!user.cameBack.has(leaf.issuer))
      assert.ok(user.accepts(entry, leaf), 'stopped trusting a certificate in service');
  }
  for (const ca of before.filter((each) => !entry.cas.includes(each))) {
    assert.ok(run.hasSeenPods, 'removed a CA without looking at the pods');
    if (now <= ca.notAfter && !user.cameBack.has(ca))
      assert.ok(user.isPastOverlap(ca), 'removed a CA within its overlap');
  }
  for (const ca of entry.cas.filter((each) => !before.includes(each))) {
    // A certificate that Helm rendered stands in for its CA, once that is erased.
    assert.ok(
      user.known.has(ca) || user.served.has(ca) || user.served.has(ca.issuer),
      'copied a CA that nothing needs',
    );
    assert.ok(!ca.isBanned, 'trusts a leaked CA again');
  }
}

/** Whoever accepted the certificate in service must accept the next one, also through a cache. */
function checkHandover(user, run, before, read) {
  const predecessors = before ? [before] : user.podLeaves;
  // Giving up on a target that is out of reach is right only where waiting would soon stop all the others too.
  const isNearlyOver = (leaf) => user.timeLeft(leaf) < run.settings.certificate.renewBefore / 4;
  const mayGiveUp = predecessors.every(isNearlyOver);
  for (const entry of user.entries.filter(({ target }) => !target.isDeleted)) {
    // No run can know of an edit that someone makes between its read and its write.
    if (entry.editedIn > read.targets.find(({ ref }) => ref.name === entry.target.name).resourceVersion) continue;
    if (mayGiveUp && run.missed.has(entry.target)) continue;
    const cached = entry.cached.filter(({ until }) => until > user.world.now).map(({ cas }) => cas);
    // A restored certificate whose CA was dropped is refused, whatever a cache may still hold for a moment.
    const isLost = predecessors.some((leaf) => user.cameBack.has(leaf.issuer) && !user.accepts(entry, leaf));
    for (const cas of isLost ? [] : [entry.cas, ...cached]) {
      if (predecessors.length === 0 || !predecessors.every((leaf) => user.accepts(entry, leaf, cas))) continue;
      assert.ok(user.accepts(entry, user.leaf, cas), 'a target does not trust the new certificate yet');
    }
  }
}

function hasReasonToReissue(user, run, signer) {
  const { leaf } = user;
  const { settings } = run;
  const names = [...user.entries.map(({ host }) => host), ...settings.extraNames];
  if (!user.isGood(leaf) || names.some((name) => !leaf.names.includes(name))) return true;
  if (user.asksForNewCertificate(run) || !user.entries.some((entry) => user.accepts(entry, leaf))) return true;
  if (user.timeLeft(leaf) <= settings.certificate.renewBefore + BLUR && user.timeLeft(signer) > user.timeLeft(leaf))
    return true;
  // Someone else's certificate is kept for as long as it is good, unless the user asks for another CA.
  const mayMove = user.world.servingSecret.issuedByUs || settings.issuer.type === 'ca' || leaf.issuer.isReplaced;
  return signer !== leaf.issuer && mayMove;
}

function checkNewCa(user, run) {
  const [newest] = user.keys;
  const { issuer, ca, rotation } = run.settings;
  const isAsked = user.asksForNewCa(run);
  const isUnfit =
    !newest || newest.isReplaced || newest.notBefore > user.world.now || user.timeLeft(newest) <= ca.renewBefore + BLUR;
  assert.ok(issuer.type === 'own' && (isAsked || isUnfit), 'made a CA for no reason');
  for (const old of isAsked ? user.allCas : []) {
    old.isReplaced = true;
    if (rotation.leaked) user.hurried.add(old);
  }
}

function checkNewCertificate(user, run, before, read) {
  const { leaf, world } = user;
  const { issuer } = run.settings;
  assert.ok(user.isGood(leaf) || !run.isAlone, 'issued a certificate that is not valid');
  assert.ok(leaf.notBefore <= world.now - HOUR / 2 && leaf.notAfter <= leaf.issuer.notAfter, 'its dates are wrong');
  assert.ok(issuer.type !== 'provided' && !before?.isPrecious, "overwrote the user's Secret");
  assert.ok(!leaf.issuer.isBanned, 'signed with a leaked CA');
  if (!user.cameBack.has(leaf.issuer)) checkHandover(user, run, before, read);
}

/** Makes the write, and judges it. False on a conflict. */
export function checkedWrite(user, run, step, read) {
  const { world } = user;
  const { rotation, overlap, distrust } = run.settings;
  const [leaf, bundles] = [user.leaf, world.entries.map(({ cas }) => cas)];
  user.take();
  if (step.action === 'StoreTrust' && read.caSecret === world.caSecret) {
    user.shortestOverlap = Math.min(user.shortestOverlap, overlap);
    for (const ca of user.allCas)
      if (distrust.includes(ca.fingerprint)) user.hurried.add(Object.assign(ca, { isReplaced: true }));
    if (step.newCa) checkNewCa(user, run);
  }
  const hadKeyInUse = user.keys.includes(leaf?.issuer) && user.timeLeft(leaf.issuer) > BLUR;
  const hasReason = step.action !== 'Issue' || hasReasonToReissue(user, run, step.signer.chain[0]);
  if (!world.write(step, read)) return false;

  if (hadKeyInUse && run.isAlone) assert.ok(user.keys.includes(leaf.issuer), 'erased the key that renewals need');
  if (step.newCa) {
    user.known.add(user.keys[0]);
    user.tokens.caSecret.add(rotation.caToken);
  }
  if (step.action === 'Issue') {
    user.tokens.servingSecret.add(rotation.certificateToken);
    assert.ok(
      hasReason || user.cameBack.has(leaf.issuer) || user.hurried.has(leaf.issuer) || run.isAlone !== true,
      'reissued for no reason',
    );
    checkNewCertificate(user, run, leaf, read);
  }
  if (step.action === 'StoreSuccessor') {
    assert.ok(!user.leaf.issuer.isBanned, 'serves under a leaked CA');
    if (!user.cameBack.has(user.leaf.issuer)) checkHandover(user, run, leaf, read);
  }
  if (step.action === 'UpdateSecret' && !run.successor)
    assert.ok(run.settings.issuer.type !== 'provided' && !leaf.isPrecious, "wrote to the user's Secret");
  world.entries.forEach(
    (entry, index) => entry.cas !== bundles[index] && checkBundle(user, run, entry, bundles[index]),
  );
  user.take();
  return true;
}
