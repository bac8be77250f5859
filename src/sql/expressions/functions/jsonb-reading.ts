/** The functions and operators that look into a jsonb. */
import { itemsOf } from '../../values/array.js';
import { badArgument } from '../../values/failures.js';
import {
  compareJson,
  type Json,
  type JsonObject,
  keyOfJsonb,
  kindOfJson,
  parseJson,
  toJsonb,
} from '../../values/jsonb.js';
import type { Value } from '../../values/types.js';
import { type Overload, overload, remembered, SAFE } from '../overload.js';

/** Several calls often read one column of a row, and then it is parsed once. What this gives must not be changed. */
const treeOf = remembered(parseJson);

/** As `->>` gives it. */
export function textOfJson(json: Json | undefined): string | null {
  if (json === undefined || json === null) return null;
  return typeof json === 'string' ? json : toJsonb(json);
}

function jsonbOrNull(json: Json | undefined): string | null {
  return json === undefined ? null : toJsonb(json);
}

export function asArray(value: string): Json[] {
  const json = treeOf(value);
  if (Array.isArray(json)) return json;
  throw badArgument(`expected a JSON array, got a JSON ${kindOfJson(json)}`);
}

export function asObject(value: string): JsonObject {
  const json = treeOf(value);
  if (json instanceof Map) return json;
  throw badArgument(`expected a JSON object, got a JSON ${kindOfJson(json)}`);
}

function isContainer(json: Json): json is Json[] | JsonObject {
  return Array.isArray(json) || json instanceof Map;
}

/** A step of a path as a place in an array. */
export function indexOfStep(step: string): number | undefined {
  return /^\s*[+-]?\d+$/.test(step) ? Number(step) : undefined;
}

function member(json: Json, key: string | number): Json | undefined {
  if (typeof key === 'string') return json instanceof Map ? json.get(key) : undefined;
  // PostgreSQL holds a lone scalar as an array of one, and lets that show.
  return json instanceof Map ? undefined : (Array.isArray(json) ? json : [json]).at(key);
}

function follow(value: string, path: readonly Value[]): Json | undefined {
  let json: Json | undefined = treeOf(value);
  for (const step of path as readonly (string | null)[]) {
    if (json === undefined || step === null || !isContainer(json)) return undefined;
    json = member(json, json instanceof Map ? step : (indexOfStep(step) ?? step));
  }
  return json;
}

function contains(whole: Json, part: Json): boolean {
  if (whole instanceof Map && part instanceof Map) {
    return [...part].every(([key, item]) => whole.has(key) && contains(whole.get(key) as Json, item));
  }
  if (!Array.isArray(whole) || !Array.isArray(part)) return compareJson(whole, part) === 0;
  const scalars = new Set(whole.filter((item) => !isContainer(item)).map(keyOfScalar));
  const containers = whole.filter(isContainer);
  return part.every((item) =>
    isContainer(item) ? containers.some((each) => contains(each, item)) : scalars.has(keyOfScalar(item)),
  );
}

function keyOfScalar(json: Json): string {
  return keyOfJsonb(toJsonb(json));
}

/** At the top only, an array also contains each of its scalars. */
function containsAtTop(a: string, b: string): boolean {
  const [whole, part] = [treeOf(a), parseJson(b)];
  return contains(whole, Array.isArray(whole) && !isContainer(part) ? [part] : part);
}

function keysIn(value: string): { has(key: string): boolean } {
  const json = treeOf(value);
  return json instanceof Map ? json : new Set(Array.isArray(json) ? json : [json]);
}

function hasKeys(how: 'some' | 'every'): (value: string, keys: string) => boolean {
  return (value, keys) => {
    const present = keysIn(value);
    return itemsOf(keys)
      .filter((key) => key !== null)
      [how]((key) => present.has(key as string));
  };
}

function getters(suffix: '' | '>', returns: 'jsonb' | 'varchar', give: typeof textOfJson): Overload[] {
  const name = suffix ? 'jsonb_extract_path_text' : 'jsonb_extract_path';
  return [
    overload(
      `->${suffix}`,
      ['jsonb', 'varchar'],
      returns,
      (value, key) => give(member(treeOf(value), key)),
      SAFE,
    ),
    overload(`->${suffix}`, ['jsonb', 'int4'], returns, (value, at) => give(member(treeOf(value), at)), SAFE),
    overload(
      `#>${suffix}`,
      ['jsonb', 'varchar[]'],
      returns,
      (value, path) => give(follow(value, itemsOf(path))),
      SAFE,
    ),
    overload(name, ['jsonb', 'varchar'], returns, (value, ...path) => give(follow(value, path)), {
      ...SAFE,
      rest: 'varchar',
    }),
  ];
}

export const JSONB_READING: readonly Overload[] = [
  ...getters('', 'jsonb', jsonbOrNull),
  ...getters('>', 'varchar', textOfJson),
  overload('@>', ['jsonb', 'jsonb'], 'boolean', containsAtTop, SAFE),
  overload('<@', ['jsonb', 'jsonb'], 'boolean', (a, b) => containsAtTop(b, a), SAFE),
  overload('?', ['jsonb', 'varchar'], 'boolean', (value, key) => keysIn(value).has(key), SAFE),
  overload('?|', ['jsonb', 'varchar[]'], 'boolean', hasKeys('some'), SAFE),
  overload('?&', ['jsonb', 'varchar[]'], 'boolean', hasKeys('every'), SAFE),
  overload('jsonb_typeof', ['jsonb'], 'varchar', (value) => kindOfJson(treeOf(value)), SAFE),
  overload('jsonb_array_length', ['jsonb'], 'int4', (value) => asArray(value).length),
];
