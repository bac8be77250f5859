import { SqlError } from '../errors.js';
import type { TypeName } from '../syntax/expression-tree.js';
import { suggestion } from '../syntax/suggest.js';
import { checkModifier, TYPE_NAMES, typeNamed } from '../values/type-names.js';
import type { Modifier, Type } from '../values/types.js';
import { adviceOnType } from './advice.js';
import { pointingAt } from './typing.js';

export function bindType({ name, modifier, isArray, at }: TypeName): {
  readonly type: Type;
  readonly modifier?: Modifier;
} {
  return pointingAt(at, () => {
    const type = typeNamed(name, isArray);
    if (!type) {
      const hint = adviceOnType(name) ?? suggestion(name, TYPE_NAMES);
      throw new SqlError('undefined_object', `type "${name}" does not exist`, { hint });
    }
    if (modifier.length === 0) return { type };
    checkModifier(type, modifier);
    return { type, modifier };
  });
}
