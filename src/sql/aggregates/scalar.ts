import { compile } from '../expressions/compile.js';
import type { Environment } from '../expressions/environment.js';
import { refTo } from '../expressions/expression.js';
import { resolveCall } from '../expressions/resolve.js';
import type { Row, Type, Value } from '../values/types.js';

const BUILT_IN: Environment = { functions: new Map() };

/** A built-in function or operator, so that `avg` divides just as `/` does. */
export function scalar(name: string, ...types: Type[]): (args: Row) => Value {
  const columns = types.map((type, id) => ({ id, name: '', type }));
  return compile(resolveCall(name, columns.map(refTo), BUILT_IN.functions), columns, BUILT_IN);
}
