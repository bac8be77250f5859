/** The frames of window functions. */

import { SqlError, unsupported } from '../errors.js';
import { literal } from '../expressions/expression.js';
import type { Frame, FrameEdge } from '../plan/plan.js';
import type { FrameEdgeTree, FrameTree } from '../syntax/expression-tree.js';
import { comparator } from '../values/order.js';
import { parseText } from '../values/text.js';
import { displayName } from '../values/type-names.js';
import type { Type } from '../values/types.js';
import { INTEGERS } from '../values/types.js';
import { bindConstant, bindSize, checkTime, TIMES } from './constants.js';
import type { Sorted } from './projection.js';
import type { Scope } from './scope.js';

const DEFAULT_FRAME: Frame = {
  unit: 'range',
  start: { kind: 'unbounded' },
  end: { kind: 'current' },
  exclude: 'nothing',
};

const EDGES_IN_ORDER = ['unbounded preceding', 'preceding', 'current', 'following', 'unbounded following'];

export function bindFrame(tree: FrameTree | undefined, order: readonly Sorted[], scope: Scope): Frame {
  if (!tree) return DEFAULT_FRAME;
  const { at } = tree;
  const invalid = (reason: string): SqlError => new SqlError('windowing_error', reason, { at });
  const sortType = (what: string): Type => {
    if (order.length !== 1) throw invalid(`${what} needs an ORDER BY with just one column`);
    return order[0].expression.type;
  };
  if (tree.unit === 'session') {
    const type = sortType('SESSION WITH GAP');
    checkTime(type, 'SESSION WITH GAP', at);
    return { unit: 'session', gap: bindSize(tree.gap, type, 'the gap of a session', scope) };
  }
  const { unit, start, end, exclude } = tree;
  if (start.kind === 'unbounded following') throw invalid("a frame can't start at UNBOUNDED FOLLOWING");
  if (end.kind === 'unbounded preceding') throw invalid("a frame can't end at UNBOUNDED PRECEDING");
  if (EDGES_IN_ORDER.indexOf(start.kind) > EDGES_IN_ORDER.indexOf(end.kind)) {
    throw invalid("a frame can't end before it starts");
  }
  if (unit === 'groups' && order.length === 0) throw invalid('GROUPS needs an ORDER BY');
  const offsetType = (): Type =>
    unit === 'range' ? distanceType(sortType('RANGE with an offset'), at) : 'int8';
  return { unit, start: bindEdge(start, offsetType, scope), end: bindEdge(end, offsetType, scope), exclude };
}

function distanceType(sorted: Type, at: number): Type {
  if (INTEGERS.includes(sorted)) return 'int8';
  if (TIMES.includes(sorted) || sorted === 'interval') return 'interval';
  if (sorted === 'float4' || sorted === 'float8') return 'float8';
  if (sorted === 'numeric') return sorted;
  throw unsupported(`RANGE with an offset over ${displayName(sorted)}`, at);
}

function bindEdge(tree: FrameEdgeTree, offsetType: () => Type, scope: Scope): FrameEdge {
  if (!('offset' in tree)) return { kind: tree.kind === 'current' ? 'current' : 'unbounded' };
  const { at } = tree.offset;
  const type = offsetType();
  const zero = parseText(type, '0');
  const value = bindConstant(tree.offset, type, "a frame's offset", scope);
  if (value === null) throw new SqlError('null_value_not_allowed', "a frame's offset can't be NULL", { at });
  if (value !== undefined && (comparator(type)(value, zero) < 0 || String(value) === 'NaN')) {
    throw new SqlError('invalid_preceding_or_following_size', "a frame's offset can't be negative", { at });
  }
  return { kind: tree.kind, offset: literal(type, value ?? zero) };
}
