/**
 * The one value of this name on this thread. A loader such as tsx can load the package twice, as
 * ESM and as CommonJS, and both copies must see the same registries.
 */
export function perThread<T>(name: string, create: () => T): T {
  const globals = globalThis as Record<symbol, unknown>;
  const key = Symbol.for(`millrace.${name}`);
  globals[key] ??= create();
  return globals[key] as T;
}
