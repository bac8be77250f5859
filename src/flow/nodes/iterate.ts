import { MillraceError } from '../../core/errors.js';
import { anInteger, check } from '../../core/options.js';
import { iterate, iterateWithState, type Loop } from '../../operators/iterate.js';
import type { Stage } from '../../operators/operator.js';
import type { GraphNode } from '../../plan/graph.js';
import type { OperatorOptions } from '../../plan/plan.js';
import { after, checkCallback, GraphBuilder, NODE, type NodeRef } from '../graph-builder.js';
import { Returnable } from '../ports.js';
import { whereOf } from './options.js';

/** The last argument of `iterate`. */
export interface IterateOptions extends OperatorOptions {
  /** A record that has not come to rest after this many rounds is a bad record. Default: 1,000. */
  readonly maxRounds?: number;
}

/** These answer each record at once. Whatever waits, for a time or a call, could not end within a round. */
const KINDS = ['map', 'filter', 'flatMap', 'tap', 'merge', 'keyBy', 'scan', 'distinct', 'process'];

/** `toStream` makes the stream that `build` is given. */
export function addIterate<S>(
  node: NodeRef,
  build: (loop: S) => unknown,
  options: IterateOptions | undefined,
  toStream: (node: NodeRef) => S,
): NodeRef {
  const where = whereOf('iterate', options);
  checkCallback(where, 'its first argument', build);
  const { maxRounds = 1000 } = options ?? {};
  check(where, 'maxRounds', maxRounds, anInteger(1));

  const graph = new GraphBuilder();
  const origin = { type: 'function', resume: undefined, open: () => [] } as const;
  const entrance = graph.add({ kind: 'loop', inputs: [], options: {}, stages: [], origin }, 'output');
  const ends = build(toStream(entrance)) as Record<string, unknown> | undefined;
  const [again, done] = ['again', 'done'].map((name) => {
    const end = ends?.[name];
    if (end instanceof Returnable && end[NODE].graph === graph && end[NODE].port === 'output')
      return end[NODE].id;
    throw new MillraceError(
      'INVALID_PLAN',
      `${where}: its function must return { again, done }, two streams that come from the one that it is given; "${name}" is none`,
    );
  });
  const steps = graph.finish({}).nodes;
  for (const step of steps.slice(1)) checkStep(where, step);

  const loop: Loop = { steps, again, done, maxRounds };
  const stateful = steps.filter(({ stages }) => stages.some(({ needs }) => needs === 'key'));
  const stage: Stage =
    stateful.length > 0
      ? { needs: 'key', emits: 'freely', create: (context) => iterateWithState(loop, context) }
      : { needs: 'any', emits: 'many', create: (context) => iterate(loop, context) };
  return after(node, {
    kind: 'iterate',
    // A record may come to any key, so one thread must have them all.
    options: stateful.length > 0 ? { ...options, parallelism: 1 } : options,
    rules: { maxRounds: anInteger(1) },
    config: { maxRounds, body: steps.map(({ kind, inputs }) => `${kind}(${inputs})`).join(' ') },
    layout: {
      state: stateful
        .map(({ name, kind, layout }) => `${name}: ${[kind, ...Object.values(layout)]}`)
        .join('; '),
    },
    stages: [stage],
  });
}

function checkStep(where: string, { kind, name, config, options }: GraphNode): void {
  const refuse = (why: string): never => {
    throw new MillraceError('INVALID_PLAN', `${where}: "${name}" ${why}`);
  };
  if (!KINDS.includes(kind)) refuse(`can't be inside a loop, which takes only ${KINDS.join(', ')}`);
  if (config.hasTimers || config.latenessMs !== undefined)
    refuse("can't have timers or be sorted inside a loop");
  if (options.onError || options.mailbox)
    refuse('has no actor of its own; give onError and mailbox to iterate');
}
