/** What types are called, and the numbers that may follow a name. */
import { SqlError } from '../errors.js';
import { MAX_NUMERIC_DIGITS } from '../limits.js';
import { badArgument } from './failures.js';
import type { Modifier, ScalarType, Type } from './types.js';

/** The first is how a type is shown. */
const SPELLINGS: Readonly<Record<ScalarType, readonly string[]>> = {
  boolean: ['boolean', 'bool'],
  int2: ['smallint', 'int2'],
  int4: ['integer', 'int', 'int4'],
  int8: ['bigint', 'int8', 'oid'],
  float4: ['real', 'float4'],
  float8: ['double precision', 'double', 'float8', 'float'],
  numeric: ['numeric', 'decimal', 'dec'],
  varchar: ['character varying', 'char varying', 'varchar', 'text', 'string', 'name'],
  date: ['date'],
  timestamp: ['timestamp without time zone', 'timestamp'],
  timestamptz: ['timestamp with time zone', 'timestamptz'],
  interval: ['interval'],
  jsonb: ['jsonb', 'json'],
};

const MAX_VARCHAR_LENGTH = 10_485_760;

export const SCALAR_TYPES = Object.keys(SPELLINGS) as readonly ScalarType[];

const BY_NAME = new Map(SCALAR_TYPES.flatMap((type) => SPELLINGS[type].map((name) => [name, type])));

export const TYPE_NAMES: readonly string[] = [...BY_NAME.keys()];

export function typeNamed(name: string, isArray: boolean): Type | undefined {
  const type = BY_NAME.get(name);
  return type && isArray ? `${type}[]` : type;
}

export function elementOf(type: Type): ScalarType | undefined {
  return type.endsWith('[]') ? (type.slice(0, -2) as ScalarType) : undefined;
}

export function displayName(type: Type): string {
  const element = elementOf(type);
  if (element) return `${displayName(element)}[]`;
  return type === 'unknown' ? type : SPELLINGS[type as ScalarType][0];
}

function checkRange(what: string, value: number, min: number, max: number): void {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  throw badArgument(`${what} must be between ${min} and ${max}, got ${value}`);
}

/** That of an array is for its elements. */
export function checkModifier(type: Type, modifier: Modifier): void {
  if (modifier.length === 0) return;
  const scalar = elementOf(type) ?? type;
  const name = displayName(scalar);
  if (!['numeric', 'varchar', 'timestamp', 'timestamptz', 'interval'].includes(scalar)) {
    throw new SqlError('syntax_error', `type modifier is not allowed for type "${name}"`);
  }
  if (modifier.length > (scalar === 'numeric' ? 2 : 1))
    throw badArgument(`invalid type modifier for ${name}`);
  if (scalar === 'varchar') checkRange(`the length of ${name}`, modifier[0], 1, MAX_VARCHAR_LENGTH);
  else if (scalar !== 'numeric') checkRange(`the precision of ${name}`, modifier[0], 0, 6);
  else {
    checkRange('the precision of numeric', modifier[0], 1, MAX_NUMERIC_DIGITS);
    checkRange('the scale of numeric', modifier[1] ?? 0, -MAX_NUMERIC_DIGITS, MAX_NUMERIC_DIGITS);
  }
}
