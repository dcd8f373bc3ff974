import { parseSettings } from '../../src/settings/check-together.ts';
import { RELEASE_FLAGS } from '../../src/settings/flags.ts';
import { FlagReader } from '../../src/settings/reader.ts';

const DEFAULTS = Object.fromEntries(Object.entries(RELEASE_FLAGS).map(([name, flag]) => [name, flag.default]));

export const settingsWith = (flags = {}) =>
  parseSettings(new FlagReader({ service: 'svc', secret: 'tls', ...flags }, DEFAULTS), 'ns');
