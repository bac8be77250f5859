import { MillraceError } from './errors.js';
import { aFunction, aName, check } from './options.js';
import { perThread } from './per-thread.js';

const registry = perThread('classes', () => ({
  prototypes: new Map<string, object>(),
  names: new Map<object, string>(),
}));

/**
 * Lets instances of a class cross threads and be kept in state. Their own enumerable fields are
 * copied, `#private` ones are not, and the constructor is not called. Call it at the top level of
 * a module that the workers import too. `name` tells two classes of the same name apart.
 *
 * @example
 * class Money { constructor(public cents: number) {} }
 * registerClass(Money);
 */
export function registerClass(type: abstract new (...args: never[]) => object, name?: string): void {
  check('registerClass', 'its argument', type, aFunction);
  const key = name ?? type.name;
  check('registerClass', 'name', key, aName);
  const taken = registry.prototypes.get(key);
  if (taken && taken !== type.prototype) {
    throw new MillraceError(
      'INVALID_OPTION',
      `registerClass: another class is registered as "${key}"; pass a different name as the second argument`,
    );
  }
  addClass(key, type.prototype);
}

export function addClass(name: string, prototype: object): void {
  registry.prototypes.set(name, prototype);
  registry.names.set(prototype, name);
}

export function registeredName(prototype: object): string | undefined {
  return registry.names.get(prototype);
}

export function isRegistered(name: string): boolean {
  return registry.prototypes.has(name);
}

export function registeredPrototype(name: string): object {
  const prototype = registry.prototypes.get(name);
  if (prototype) return prototype;
  throw new MillraceError(
    'NOT_CLONEABLE',
    `the class ${name} is not registered on this thread; call registerClass(${name}) at the top level of the module that defines it`,
  );
}
