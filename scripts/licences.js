// The licences of the packages in the bundle, which must travel with it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice|copyright)/i;

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => LEGAL_FILE.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  if (texts.length === 0 && !license) throw new Error(`${name} has no licence, so it cannot be bundled.`);
  const declared = `By ${author?.name ?? author ?? 'its contributors'}. The package names its licence, and has no text of it.`;
  return [`${name} ${version} (${license})`, ...(texts.length > 0 ? texts : [declared])].join('\n\n');
}

/** `paths` are the files that went into the bundle. */
export function licencesOf(paths) {
  const folders = new Set(paths.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  return `${[...folders]
    .map(noticeOf)
    .sort()
    .join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
