// An ESLint rule: imports point one way.
import { dirname, join, relative } from 'node:path';

/** What each part of src may import. A file belongs to the first part that its path starts with. */
const BASE = ['lib/', 'cluster/targets/kinds.ts', 'settings/', 'pki/', 'plan/model/'];
const READS = [...BASE, 'kube/', 'plan/', 'cluster/'];
const LAYERS = {
  'lib/': [],
  'cli/serve/': ['lib/'],
  'cluster/targets/kinds.ts': ['lib/', 'kube/'],
  'settings/release/': READS,
  'settings/': ['lib/', 'cluster/targets/kinds.ts'],
  'pki/': ['lib/', 'settings/'],
  'kube/': ['lib/'],
  'plan/model/': BASE,
  'plan/': BASE,
  'cluster/': [...BASE, 'kube/'],
  'run/': [...READS, 'settings/release/'],
  'inspect/': [...READS, 'settings/release/', 'run/'],
  'convert/': ['lib/', 'settings/', 'cluster/targets/kinds.ts', 'cluster/'],
};

const SOURCE = join(import.meta.dirname, '..', '..', 'src');
const layerOf = (file) => Object.keys(LAYERS).find((start) => relative(SOURCE, file).startsWith(start));

export const layers = {
  create(context) {
    const own = layerOf(context.filename);
    // The command line puts all parts together.
    if (!own) return {};
    return {
      'ImportDeclaration, ExportNamedDeclaration[source]'({ source }) {
        if (!/^\..*\.ts$/.test(source.value)) return;
        const other = layerOf(join(dirname(context.filename), source.value));
        if (other === own || LAYERS[own].includes(other)) return;
        context.report({ node: source, message: `${own} may not import from ${other ?? 'cli/'}.` });
      },
    };
  },
};
