import type { InputError } from '../lib/errors.ts';
import { dig, isEmpty, isMap, type Value, type ValueMap } from '../lib/yaml/value.ts';
import type { Format } from '../settings/reader.ts';
import { refusal, unsupported, type Manifest } from './manifests.ts';

/** Typed access to a part of an object. It knows which fields were asked for, so that none is ignored by accident. */
export class Fields {
  readonly #manifest: Manifest;
  readonly #path: string;
  readonly #values: ValueMap;
  readonly #asked = new Set<string>();
  readonly #parts: Fields[] = [];

  constructor(manifest: Manifest, path: string, value: Value | undefined) {
    if (!isMap(value) && (value ?? null) !== null) throw refusal(manifest, path, 'must be a map.');
    this.#manifest = manifest;
    this.#path = path;
    this.#values = isMap(value) ? value : {};
  }

  refusal(key: string, why: string): InputError {
    return refusal(this.#manifest, `${this.#path}.${key}`, why);
  }

  unsupported(key: string, why: string): InputError {
    return unsupported(this.#manifest, `${this.#path}.${key}`, why);
  }

  /** Null counts as absent, as it does in Kubernetes. */
  any(key: string): Value | undefined {
    this.#asked.add(key);
    return dig(this.#values, key) ?? undefined;
  }

  part(key: string): Fields {
    const part = new Fields(this.#manifest, `${this.#path}.${key}`, this.any(key));
    this.#parts.push(part);
    return part;
  }

  #checked(key: string, value: Value | undefined, format?: Format): string {
    if (typeof value !== 'string') throw this.refusal(key, 'must be text. Put it in quotes.');
    if (format?.test(value) !== false) return value;
    throw this.refusal(key, `${JSON.stringify(value)} is not valid: give ${format.expected}.`);
  }

  /** Empty when absent. */
  text(key: string, format?: Format): string {
    const value = this.any(key) ?? '';
    return value === '' ? '' : this.#checked(key, value, format);
  }

  required(key: string, format?: Format): string {
    const value = this.text(key, format);
    if (value === '') throw this.refusal(key, 'is missing.');
    return value;
  }

  texts(key: string, format?: Format): string[] {
    const value = this.any(key) ?? [];
    if (!Array.isArray(value)) throw this.refusal(key, 'must be a list.');
    return value.map((item, index) => this.#checked(`${key}[${index}]`, item, format));
  }

  textMap(key: string): Record<string, string> {
    const part = this.part(key);
    return Object.fromEntries(Object.keys(part.#values).map((name) => [name, part.text(name)]));
  }

  integer(key: string): number | undefined {
    const value = this.any(key);
    if (value === undefined || (typeof value === 'number' && Number.isInteger(value))) return value;
    throw this.refusal(key, 'must be a whole number.');
  }

  isOn(key: string): boolean {
    const value = this.any(key) ?? false;
    if (typeof value === 'boolean') return value;
    throw this.refusal(key, 'must be true or false.');
  }

  ignoreTheRest(): this {
    for (const key of Object.keys(this.#values)) this.#asked.add(key);
    return this;
  }

  /** Throws for the first field, here or in a part, that is set and was not asked for. */
  refuseTheRest(reasons: Record<string, string> = {}): void {
    const key = Object.keys(this.#values).find((each) => !this.#asked.has(each) && !isEmpty(this.#values[each]));
    if (key !== undefined) {
      const reason = Object.hasOwn(reasons, key) ? reasons[key] : undefined;
      throw this.unsupported(key, reason ?? 'webhook-certs has no such setting');
    }
    for (const part of this.#parts) part.refuseTheRest(reasons);
  }
}
