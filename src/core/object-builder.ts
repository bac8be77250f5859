/** Makes an object that has `values[i]` under the i-th of some fixed field names. */
export type ObjectBuilder = (values: readonly unknown[]) => Record<string, unknown>;

export function plainObjectBuilder(fields: readonly string[]): ObjectBuilder {
  return (values) => Object.fromEntries(fields.map((field, i) => [field, values[i]]));
}

/** The code of an object literal. Names enter it only as string literals, so they stay data. */
export function objectLiteral(fields: readonly string[], codeOfValue: (i: number) => string): string {
  const entries = fields.map((field, i) => {
    const name = JSON.stringify(field);
    // Only in brackets is "__proto__" an ordinary field.
    return `${field === '__proto__' ? `[${name}]` : name}: ${codeOfValue(i)}`;
  });
  return `{ ${entries.join(', ')} }`;
}

const MAX_SHAPES = 256;
const compiled = new Map<string, ObjectBuilder>();

/** The same as `plainObjectBuilder`, but compiled to an object literal, which V8 allocates in one step. */
export function objectBuilder(fields: readonly string[]): ObjectBuilder {
  const shape = JSON.stringify(fields);
  let builder = compiled.get(shape);
  if (builder) return builder;
  if (compiled.size === MAX_SHAPES) return plainObjectBuilder(fields);

  try {
    builder = new Function(
      'values',
      `return ${objectLiteral(fields, (i) => `values[${i}]`)};`,
    ) as ObjectBuilder;
  } catch {
    builder = plainObjectBuilder(fields); // The process forbids code generation.
  }
  compiled.set(shape, builder);
  return builder;
}
