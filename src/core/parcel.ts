/**
 * Structured clone forgets prototypes and the fields of errors. A parcel is a value plus a note on
 * each object in it that needs mending afterwards. The notes point into the value, and structured
 * clone keeps those pointers, so packing copies nothing.
 */
import { types } from 'node:util';
import { isRegistered, registeredName, registeredPrototype } from './classes.js';
import { MillraceError, show } from './errors.js';

type Note =
  | { readonly kind: 'buffer'; readonly object: object }
  | { readonly kind: 'instance'; readonly object: object; readonly name: string }
  | ErrorNote;

interface ErrorNote {
  readonly kind: 'error';
  readonly object: object;
  readonly className: string;
  readonly registered: string | undefined;
  readonly fields: readonly (readonly [name: string, value: unknown, enumerable: boolean])[];
}

export interface Parcel<T = unknown> {
  readonly value: T;
  readonly notes?: readonly Note[];
}

/** Structured clone overflows the stack a few thousand levels down, on whichever thread is unlucky. */
const MAX_DEPTH = 1000;

const BUILT_IN =
  /^(Object|Array|Map|Set|Date|RegExp|Boolean|Number|String|BigInt|DataView|(Shared)?ArrayBuffer|(Big)?(Int|Uint|Float)\d+(Clamped)?Array)$/;

/** Throws `NOT_CLONEABLE`, naming the field, if `value` can't cross threads. */
export function toParcel<T>(value: T): Parcel<T> {
  if (isFlat(value)) return { value };
  const inspector = new Inspector();
  inspector.visit(value);
  return { value, notes: inspector.notes };
}

/** Mends a parcel that has been cloned. */
export function fromParcel<T>({ value, notes = [] }: Parcel<T>): T {
  for (const note of notes) {
    if (note.kind === 'error') mendError(note);
    else
      Object.setPrototypeOf(
        note.object,
        note.kind === 'buffer' ? Buffer.prototype : registeredPrototype(note.name),
      );
  }
  return value;
}

/** The same for what must arrive, such as an error: instances of classes unknown here stay plain objects. */
export function salvage<T>({ value, notes = [] }: Parcel<T>): T {
  return fromParcel({
    value,
    notes: notes.filter((note) => note.kind !== 'instance' || isRegistered(note.name)),
  });
}

/** True if `fromParcel` would throw on a thread that has not registered the same classes. */
export function namesClasses({ notes = [] }: Parcel): boolean {
  return notes.some((note) => note.kind === 'instance');
}

export function isPrimitive(value: unknown): boolean {
  const type = typeof value;
  return type === 'object' ? value === null : type !== 'function' && type !== 'symbol';
}

/** True for a primitive, or a plain object of primitives. */
export function isFlat(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return isPrimitive(value);
  if (Object.getPrototypeOf(value) !== Object.prototype || types.isProxy(value)) return false;
  for (const field in value) if (!isPrimitive((value as Record<string, unknown>)[field])) return false;
  return true;
}

class Inspector {
  readonly notes: Note[] = [];
  private readonly seen = new Set<object>();
  private readonly path: (string | number)[] = [];

  visit(value: unknown): void {
    if (isPrimitive(value)) return;
    if (typeof value !== 'object' || value === null) this.refuse(`a ${typeof value}`);
    if (this.seen.has(value)) return;
    this.seen.add(value);
    if (this.path.length > MAX_DEPTH) this.refuse(`nested more than ${MAX_DEPTH} levels deep`);
    if (types.isProxy(value)) this.refuse('a Proxy');

    const prototype = Object.getPrototypeOf(value);
    if (prototype === Object.prototype) this.visitFields(value);
    else if (prototype === Array.prototype && Array.isArray(value)) this.visitItems(value);
    else if (value instanceof Error || types.isNativeError(value)) this.visitError(value);
    else {
      this.notePrototype(value);
      if (types.isMap(value)) {
        for (const [key, item] of value) {
          this.visitField('(key)', key);
          this.visitField(isPrimitive(key) ? String(key) : '(value)', item);
        }
      } else if (types.isSet(value)) for (const item of value) this.visitField('(item)', item);
      else if (Array.isArray(value)) this.visitItems(value);
      else if (!ArrayBuffer.isView(value)) this.visitFields(value);
    }
  }

  private visitItems(array: readonly unknown[]): void {
    array.forEach((item, i) => {
      this.visitField(i, item);
    });
  }

  private visitFields(object: object): void {
    for (const field of Object.keys(object))
      this.visitField(field, (object as Record<string, unknown>)[field]);
  }

  private visitField(field: string | number, value: unknown): void {
    if (isPrimitive(value)) return;
    this.path.push(field);
    this.visit(value);
    this.path.pop();
  }

  private notePrototype(object: object): void {
    const prototype: object | null = Object.getPrototypeOf(object);
    if (prototype === null || prototype === Object.prototype || prototype === Array.prototype) return;
    const name = registeredName(prototype);
    if (name !== undefined) this.notes.push({ kind: 'instance', object, name });
    else if (Buffer.isBuffer(object)) this.notes.push({ kind: 'buffer', object });
    else {
      // By name, because a test runner may have made the value in another realm.
      const className = prototype.constructor?.name || 'an unnamed class';
      if (BUILT_IN.test(className)) return;
      const cure = className in globalThis ? '' : `, or call registerClass(${className})`;
      this.refuse(`an instance of ${className}; use plain data${cure}`);
    }
  }

  private visitError(error: Error): void {
    const names = new Set(['name', 'message', 'stack', ...Object.getOwnPropertyNames(error)]);
    if ('code' in error) names.add('code');
    const fields = Array.from(names, (name) => {
      const value: unknown = Reflect.get(error, name);
      this.visitField(name, value);
      return [name, value, Object.prototype.propertyIsEnumerable.call(error, name)] as const;
    });
    const className = error instanceof MillraceError ? 'MillraceError' : error.constructor.name;
    const registered = registeredName(Object.getPrototypeOf(error));
    this.notes.push({ kind: 'error', object: error, className, registered, fields });
  }

  private refuse(what: string): never {
    const path = this.path.slice(0, 12).map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
    const subject = path.length === 0 ? 'it' : `field "${path.join('').replace(/^\./, '')}"`;
    throw new MillraceError('NOT_CLONEABLE', `${subject} is ${what}`);
  }
}

const errorPrototypes = new Map<string, object>(
  [Error, AggregateError, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError].map(
    (type) => [type.name, type.prototype],
  ),
).set('MillraceError', MillraceError.prototype);

function mendError({ object, className, registered, fields }: ErrorNote): void {
  // An unregistered subclass gets a stand-in of the same name, so that it prints as it did.
  const prototype =
    registered === undefined || !isRegistered(registered)
      ? (errorPrototypes.get(className) ??
        Object.defineProperty(class extends Error {}, 'name', { value: className }).prototype)
      : registeredPrototype(registered);
  Object.setPrototypeOf(object, prototype);
  for (const [name, value, enumerable] of fields) {
    Object.defineProperty(object, name, { value, enumerable, writable: true, configurable: true });
  }
}

/**
 * `value` itself if it can cross threads, or else a copy with a description in place of each part
 * that can't. For errors and dead letters, which must arrive whatever they hold.
 */
export function portable(value: unknown, depth = 4): unknown {
  try {
    // Only a real clone finds everything: a detached buffer, say, or a function on an array.
    if (!isPrimitive(value)) structuredClone(toParcel(value));
    return value;
  } catch {
    if (depth === 0 || typeof value !== 'object' || value === null) return show(value);
    if (Array.isArray(value)) return value.map((item) => portable(item, depth - 1));
    const isError = value instanceof Error;
    if (!isError && Object.getPrototypeOf(value) !== Object.prototype) return show(value);

    const copy: object = isError ? Object.setPrototypeOf(new Error(), Object.getPrototypeOf(value)) : {};
    // An error may inherit these as getters, which would not work on a copy.
    const inherited = isError ? ['name', 'message', 'code'].filter((name) => name in value) : [];
    for (const name of new Set([...inherited, ...Object.getOwnPropertyNames(value)])) {
      Object.defineProperty(copy, name, {
        value: portable(readField(value, name), depth - 1),
        enumerable: Object.prototype.propertyIsEnumerable.call(value, name),
        writable: true,
        configurable: true,
      });
    }
    return copy;
  }
}

function readField(object: object, name: string): unknown {
  try {
    return Reflect.get(object, name);
  } catch {
    return '[a getter that throws]';
  }
}
