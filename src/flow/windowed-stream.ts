import { check, checkOptions } from '../core/options.js';
import { combine } from '../operators/combine.js';
import { keyBy } from '../operators/key-by.js';
import { late } from '../operators/late.js';
import type { Stage } from '../operators/operator.js';
import { windowAggregate } from '../operators/window-aggregate.js';
import { aWindow, type Windows } from '../operators/windows.js';
import type { OperatorOptions } from '../plan/plan.js';
import { type Aggregators, describeAggregates, layoutOf, type RowOf, toAggregates } from './aggregation.js';
import { after, type NodeRef, operatorRules } from './graph-builder.js';
import { Stream } from './stream.js';

export type { Windows };

/** The last argument of `window`. */
export interface WindowOptions extends OperatorOptions {}

/** What `window` gives. `Keys` is the row's key, if it has one. */
export type Windowed<Keys, _W, _Options, T> = WindowedStream<Keys & { start: number; end: number }, T>;

/** A stream that is cut into windows. `Leading` is what each row starts with. */
export class WindowedStream<Leading, T> {
  readonly #node: NodeRef;
  readonly #windows: Windows;
  readonly #isKeyed: boolean;
  readonly #options: OperatorOptions | undefined;

  constructor(node: NodeRef, windows: Windows, isKeyed: boolean, options: OperatorOptions | undefined) {
    check('window', 'its first argument', windows, aWindow);
    checkOptions('window', options, operatorRules);
    this.#node = node;
    this.#windows = windows;
    this.#isKeyed = isKeyed;
    this.#options = options;
  }

  /** One row for each key and window that had a record, when the watermark reaches the window's end. */
  aggregate<A extends Aggregators<T>>(aggregators: A, options?: OperatorOptions): Stream<RowOf<Leading, A>> {
    checkOptions('aggregate', options, operatorRules);
    const windows = this.#windows;
    const isKeyed = this.#isKeyed;
    const aggregates = toAggregates(aggregators, isKeyed ? ['key', 'start', 'end'] : ['start', 'end']);
    const stages: Stage[] = [
      { needs: 'any', records: 'tuples', create: (context) => combine(aggregates, windows, context) },
      {
        needs: 'key',
        emits: 'results',
        ignores: ['watermarks'],
        create: (context) => windowAggregate(aggregates, windows, isKeyed, context),
      },
    ];
    if (!isKeyed) stages.unshift({ needs: 'any', records: 'same', create: () => keyBy(() => null) });
    const config = { windows, aggregators: describeAggregates(aggregates) };
    const layout = {
      window: `${isKeyed ? 'keyed ' : ''}${windows.kind}(${windows.sizeMs}ms)`,
      aggregators: layoutOf(aggregates),
    };
    return new Stream(
      after(this.#node, {
        kind: 'window',
        options: { ...this.#options, ...options },
        config,
        layout,
        stages,
      }),
    );
  }

  /** The records that came after their window had closed. */
  late(options?: OperatorOptions): Stream<T> {
    const windows = this.#windows;
    const stage: Stage = { needs: 'any', records: 'same', create: () => late(windows) };
    return new Stream(after(this.#node, { kind: 'late', options, config: { windows }, stages: [stage] }));
  }
}
