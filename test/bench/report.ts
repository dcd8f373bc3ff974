// What the benchmark prints. A failure is reported and the run goes on, since a run takes long.

const [missed, failed] = [[], []];
let heading;

export function printHeading(title) {
  heading = title;
  console.log(`\n## ${title}\n`);
}

export function printTable(title, header, rows) {
  printHeading(title);
  for (const cells of [header, header.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
}

export function printVerdict(what, value, limit, unit = '') {
  const verdict = value <= limit ? 'met' : 'MISSED';
  const text = `${what}: ${value.toFixed(2)}${unit}, limit ${Number(limit.toFixed(2))}${unit}`;
  if (verdict === 'MISSED') missed.push(`${heading}: ${text}`);
  console.log(`${verdict.padEnd(6)} ${text}`);
}

/** The result of `action`, or undefined if it throws. */
export async function carryingOn(what, action) {
  try {
    return await action();
  } catch (error) {
    failed.push(what);
    process.exitCode = 1;
    console.log(`\nFAILED ${what}:`, error);
    return undefined;
  }
}

export function printSummary() {
  console.log(`\n${missed.length} missed, ${failed.length} failed.`);
  for (const line of missed) console.log(`MISSED ${line}`);
  for (const line of failed) console.log(`FAILED ${line}`);
}
