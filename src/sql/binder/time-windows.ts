/** TUMBLE, HOP and SESSION, which add `window_start` and `window_end` to each row that has a time. */

import { SqlError, unsupported } from '../errors.js';
import { type Column, call, type Expression, literal, refTo } from '../expressions/expression.js';
import { MAX_HOP_WINDOWS } from '../limits.js';
import type { Plan } from '../plan/plan.js';
import { columnsOf } from '../plan/shape.js';
import { parseText } from '../values/text.js';
import { INTEGERS } from '../values/types.js';
import { bindDistance, bindSize, checkTime } from './constants.js';
import { bindAll, bindExpression } from './expression.js';
import { bindItem, type FromOf, type Input } from './from.js';
import { Projection } from './projection.js';
import { innerScope, NO_NAMES, namedColumns, type Scope } from './scope.js';
import { apply, convert, typed } from './typing.js';

type WindowTree = FromOf<'window'>;

const FORMS = {
  tumble: { least: 2, most: 3, usage: 'TUMBLE(table, time, size [, offset])' },
  hop: { least: 3, most: 4, usage: 'HOP(table, time, slide, size [, offset])' },
  session: { least: 2, most: 2, usage: 'SESSION(table [PARTITION BY …], time, gap)' },
};

export function bindTimeWindow(tree: WindowTree, outer: Scope): Input {
  const { least, most, usage } = FORMS[tree.window];
  const what = tree.window.toUpperCase();
  if (tree.args.length < least || tree.args.length > most) {
    throw new SqlError('undefined_function', `${what} has the wrong number of arguments`, {
      hint: `Write ${usage}.`,
    });
  }
  if (tree.window !== 'session' && tree.partition.length > 0) {
    throw unsupported(`PARTITION BY in ${what}`, tree.partition[0].at);
  }
  outer.context.countNodes(2);
  const input = bindItem(tree.from, NO_NAMES, outer);
  const scope = innerScope(outer, input.names, what);
  const given = bindExpression(tree.args[0], scope);
  checkTime(given.type, what, tree.args[0].at);
  const projection = new Projection(input.plan, outer.context);
  // A date counts as its midnight, since a window may start at any time of day.
  const time = projection.columnFor(given.type === 'date' ? convert(given, 'timestamp', scope) : given);
  const plan = (tree.window === 'session' ? planSessions : planFixed)(tree, projection, time, scope);

  // Those of a window inside this one are hidden.
  const kept = input.names.columns.filter(({ name }) => name !== 'window_start' && name !== 'window_end');
  const columns = [...kept, ...namedColumns(columnsOf(plan).slice(-2))];
  return {
    plan,
    names: { ranges: input.names.ranges.slice(0, 1).map(({ name }) => ({ name, columns })), columns },
  };
}

function planSessions(tree: WindowTree, projection: Projection, time: Column, scope: Scope): Plan {
  const keys = bindAll(tree.partition, scope).map((key) => typed(key, scope));
  const partition = [...new Set(projection.columnsFor(keys))];
  const gap = bindSize(tree.args[1], time.type, 'the gap of a session', scope);
  const [start, end] = ['window_start', 'window_end'].map((name) => scope.context.column(name, time.type));
  return { kind: 'session', input: projection.plan(), partition, time, gap, start, end };
}

function planFixed({ window, args }: WindowTree, projection: Projection, time: Column, scope: Scope): Plan {
  const { context } = scope;
  const { type } = time;
  const slide = window === 'hop' ? bindSize(args[1], type, 'the slide of a window', scope) : undefined;
  const [sizeTree, offsetTree] = args.slice(window === 'hop' ? 2 : 1);
  const size = bindSize(sizeTree, type, 'the size of a window', scope);
  if (slide && size / slide > MAX_HOP_WINDOWS) {
    const reason = `the size of a window may be at most ${MAX_HOP_WINDOWS} times its slide`;
    throw new SqlError('program_limit_exceeded', reason, { at: sizeTree.at });
  }
  const offset = offsetTree ? bindDistance(offsetTree, type, 'the offset of a window', scope) : 0;
  const shape = [refTo(time), ...[...(slide ? [slide] : []), size, offset].map((n) => literal('int8', n))];

  const condition = call('not', 'boolean', call('is null', 'boolean', refTo(time)));
  const timed: Plan = { kind: 'filter', input: projection.plan(), condition };
  const started: Plan = slide
    ? {
        kind: 'expand',
        input: timed,
        name: 'hop',
        args: shape,
        outputs: [context.column('window_start', type)],
      }
    : withColumn(timed, 'window_start', call('tumble_start', type, ...shape), scope);
  const length = INTEGERS.includes(type)
    ? convert(literal('int8', size), type, scope, 'assignment')
    : literal('interval', parseText('interval', `${size} microseconds`));
  const start = refTo(columnsOf(started).at(-1) as Column);
  return withColumn(started, 'window_end', apply('+', [start, length], scope), scope);
}

function withColumn(input: Plan, name: string, expression: Expression, { context }: Scope): Plan {
  const projection = new Projection(input, context);
  projection.add(name, expression);
  return projection.plan();
}
