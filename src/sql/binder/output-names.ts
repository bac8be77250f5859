/** The names that PostgreSQL gives to columns that have no alias. */
import { type Expression, partsOf } from '../expressions/expression.js';
import { columnsOf } from '../plan/shape.js';
import type { ExpressionTree, TypeName } from '../syntax/expression-tree.js';
import { bindType } from './bind-type.js';

export function outputName(tree: ExpressionTree, bound: Expression): string {
  return ownName(tree, bound) ?? fallbackName(tree);
}

/** A name that a cast around it leaves as it is. */
function ownName(tree: ExpressionTree, bound: Expression): string | undefined {
  switch (tree.kind) {
    case 'name':
      return tree.parts.at(-1)?.text;
    case 'call':
      // `position(a IN b)` has become `strpos(b, a)`.
      return tree.name === 'strpos' && tree.args[0]?.at > tree.args[1]?.at ? 'position' : tree.name;
    case 'cast':
    case 'collate':
    case 'subscript':
      return ownName(tree.operand, bound);
    case 'case':
      return tree.otherwise && ownName(tree.otherwise, bound);
    case 'array':
    case 'array-subquery':
      return 'array';
    case 'exists':
      return 'exists';
    case 'subquery': {
      const subquery = partsOf(bound).findLast((part) => part.kind === 'subquery');
      return subquery && columnsOf(subquery.plan)[0]?.name;
    }
    default:
      return undefined;
  }
}

function fallbackName(tree: ExpressionTree): string {
  if (tree.kind === 'cast') return nameOfType(tree.type);
  if (tree.kind === 'collate' || tree.kind === 'subscript') return fallbackName(tree.operand);
  return tree.kind === 'case' || tree.kind === 'interval' ? tree.kind : '?column?';
}

function nameOfType(written: TypeName): string {
  if (/^(text|json|name|oid|reg[a-z]+)$/.test(written.name)) return written.name;
  const { type } = bindType({ ...written, isArray: false });
  return type === 'boolean' ? 'bool' : type;
}
