import { MillraceError, show } from '../../../core/errors.js';

/** Deeper values take the slow way, which notices a cycle. */
const MAX_PLAIN_DEPTH = 16;

/**
 * The value in a form that `JSON.stringify` writes without loss. Throws a bad record if it has none.
 * `field` is its name in the record, unless it is the record.
 *
 * @example
 * toJsonValue({ id: 7n, tags: new Set(['a']) }); // { id: '7', tags: ['a'] }
 */
export function toJsonValue(value: unknown, field = ''): unknown {
  return isPlain(value, 0) ? value : convert(value, field, []);
}

/**
 * The error for a value that has no place in a file.
 *
 * @example
 * throw unwritable('price', 'is NaN', 'map it to null first');
 */
export function unwritable(field: string, problem: string, cure: string): MillraceError {
  const subject = field === '' ? 'the record' : `field ${JSON.stringify(field)}`;
  return new MillraceError('BAD_RECORD', `${subject} ${problem}, which can't be written; ${cure}`);
}

/** Most records need no change, and looking is much cheaper than copying. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return true;
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object' || depth > MAX_PLAIN_DEPTH) return false;
  if (Array.isArray(value)) {
    for (const item of value) if (!isPlain(item, depth + 1)) return false;
    return true;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const name in value) {
    const item = (value as Record<string, unknown>)[name];
    if (item !== undefined && !isPlain(item, depth + 1)) return false;
  }
  return true;
}

function convert(value: unknown, field: string, holders: readonly object[]): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) {
    if (isPlain(value, 0)) return value;
    throw unwritable(field, `is ${show(value)}`, 'map it to null or a string first');
  }
  if (holders.includes(value)) throw unwritable(field, 'is a circular reference', 'leave it out');
  if (value instanceof Date && Number.isNaN(value.getTime())) {
    throw unwritable(field, 'is an invalid Date', 'map it to null first');
  }
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');

  const within = [...holders, value];
  if ('toJSON' in value && typeof value.toJSON === 'function') return convert(value.toJSON(), field, within);
  if (isList(value)) return Array.from(value, (item, index) => convert(item, `${field}[${index}]`, within));
  const entries = Object.entries(fieldsOf(value, field)).filter(([, item]) => item !== undefined);
  return Object.fromEntries(
    entries.map(([name, item]) => [name, convert(item, field === '' ? name : `${field}.${name}`, within)]),
  );
}

function isList(value: object): value is Iterable<unknown> {
  const isTyped = ArrayBuffer.isView(value) && !(value instanceof DataView);
  return Array.isArray(value) || value instanceof Set || value instanceof Map || isTyped;
}

function fieldsOf(value: object, field: string): object {
  // The stack is left out, because it differs between threads and the file must not.
  if (value instanceof Error) {
    const { name, message, cause } = value;
    const errors = value instanceof AggregateError ? value.errors : undefined;
    return Object.assign({ name, message, errors }, value, { cause, stack: undefined });
  }
  // A RegExp, a Promise and their like keep what they hold out of their fields.
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind === 'Object') return value;
  throw unwritable(field, `is of the type ${kind}`, 'map it to plain data first');
}
