// The generated halves of docs/values.md and docs/commands.md.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { format, resolveConfig } from 'prettier';
import { COMMANDS } from '../src/cli/commands/index.ts';
import { usageOf } from '../src/cli/parse.ts';
import { CONNECTION_FLAGS, LOG_FLAGS, RELEASE_FLAGS, type Flag } from '../src/settings/flags.ts';

const ROOT = join(import.meta.dirname, '..');
const MARKER = '<!-- The rest is written by `npm run docs`. -->';

interface Schema {
  $ref?: string;
  properties?: Record<string, Schema>;
}

const read = (path: string): string => readFileSync(join(ROOT, path), 'utf8');

const SCHEMA = JSON.parse(read('chart/values.schema.json'));
const resolved = (schema: Schema): Schema => SCHEMA.definitions[schema.$ref?.split('/').at(-1) ?? ''] ?? schema;

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

/** The comment above each key, by its dotted path. */
function commentsIn(yaml: string): Map<string, string> {
  const comments = new Map<string, string>();
  let [parents, above]: [{ indent: number; key: string }[], string[]] = [[], []];
  for (const line of yaml.split('\n')) {
    const comment = /^ *#(.*)/.exec(line)?.[1];
    const [, spaces, key] = /^( *)([\w.-]+):/.exec(line) ?? [];
    if (key) {
      parents = [...parents.filter(({ indent }) => indent < spaces.length), { indent: spaces.length, key }];
      comments.set(parents.map((each) => each.key).join('.'), above.join(' ').replace(/\s+/g, ' ').trim());
    }
    above = comment === undefined ? [] : [...above, comment];
  }
  return comments;
}

/** Throws unless values.yaml and the schema have the same keys, and each value has a comment. */
function valueRows(map: object, schema: Schema, comments: Map<string, string>, prefix = ''): string[][] {
  const [keys, known] = [Object.keys(map), Object.keys(schema.properties ?? {})];
  if (keys.join() !== known.join())
    throw new Error(`Under "${prefix}", values.yaml has ${keys} and the schema ${known}.`);
  return Object.entries(map).flatMap(([key, value]) => {
    const [name, inner] = [prefix + key, resolved(schema.properties?.[key] ?? {})];
    const isMap = typeof value === 'object' && value !== null && !Array.isArray(value);
    if (isMap && inner.properties) return valueRows(value, inner, comments, `${name}.`);
    const comment = comments.get(name);
    if (!comment) throw new Error(`${name} has no comment in values.yaml.`);
    const fallback = JSON.stringify(value);
    return [[`\`${name}\``, fallback.length > 45 ? 'see `values.yaml`' : `\`${fallback}\``, comment]];
  });
}

function values(): string {
  const yaml = read('chart/values.yaml');
  return table(['Value', 'Default', 'Meaning'], valueRows(load(yaml) as object, SCHEMA, commentsIn(yaml)));
}

function flagTable(flags: [string, Flag][]): string {
  const rows = flags.map(([name, { short, describe, choices, default: fallback }]) => [
    `${short ? `\`-${short}\`, ` : ''}\`--${name}\``,
    [describe, choices && `One of ${choices.join(', ')}`, fallback && `Default: \`${fallback}\``]
      .filter(Boolean)
      .join('. '),
  ]);
  return table(['Flag', 'Meaning'], rows);
}

/** Flags that mean the same for several commands, and so are described once. */
const COMMON = ['all-namespaces', 'dry-run', 'output'];

function commands(): string {
  const releaseFlags: Record<string, Flag> = RELEASE_FLAGS;
  const sections = COMMANDS.map((command) => {
    const { name, summary, flags } = command;
    const own = Object.entries(flags).filter(([key, flag]) => flag !== releaseFlags[key] && !COMMON.includes(key));
    const common = COMMON.filter((flag) => flag in flags).map((flag) => `\`--${flag}\``);
    const taken = [
      ...('context' in flags ? ['the connection flags'] : []),
      ...('service' in flags ? ['the release flags'] : []),
      ...common,
    ];
    const takes = taken.length > 0 ? ` Takes ${new Intl.ListFormat('en-GB').format(taken)}.` : '';
    return `## ${name}\n\n\`${usageOf(command)}\`: ${summary}.${takes}${own.length > 0 ? `\n\n${flagTable(own)}` : ''}`;
  });
  const all = Object.fromEntries(COMMANDS.flatMap(({ flags }) => Object.entries(flags)));
  const shared = {
    'Flags of several commands': Object.fromEntries(COMMON.map((flag) => [flag, all[flag]])),
    'Connection flags': CONNECTION_FLAGS,
    'Release flags': Object.fromEntries(Object.entries(releaseFlags).filter(([key]) => !(key in CONNECTION_FLAGS))),
    'Flags of every command': LOG_FLAGS,
  };
  return [
    ...sections,
    ...Object.entries(shared).map(([title, flags]) => `## ${title}\n\n${flagTable(Object.entries(flags))}`),
  ].join('\n\n');
}

/** Each page's path, and the text that it should have. */
export async function referencePages(): Promise<[string, string][]> {
  const pages = Object.entries({ 'docs/values.md': values(), 'docs/commands.md': commands() });
  return Promise.all(
    pages.map(async ([page, generated]): Promise<[string, string]> => {
      const filepath = join(ROOT, page);
      const text = `${read(page).split(MARKER)[0]}\n${MARKER}\n\n${generated}\n`;
      return [filepath, await format(text, { ...(await resolveConfig(filepath)), filepath })];
    }),
  );
}
