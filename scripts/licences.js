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
  return { title: `${name} ${version} (${license})`, text: texts.length > 0 ? texts.join('\n\n') : declared };
}

/** `paths` are the files that went into the bundle. A text that several packages share stands once, below their names. */
export function licencesOf(paths) {
  const folders = new Set(paths.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  const titlesByText = new Map();
  for (const { title, text } of [...folders].sort().map(noticeOf))
    titlesByText.set(text, [...(titlesByText.get(text) ?? []), title]);
  const sections = [...titlesByText].map(([text, titles]) => `${titles.join('\n')}\n\n${text}\n`);
  return sections.join(`\n${'-'.repeat(80)}\n\n`);
}
