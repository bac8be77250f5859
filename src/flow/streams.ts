/** The fluent API. Each method checks its arguments and adds a node; nothing runs until `start()`. */
import { aDuration, type Duration, toMs } from '../core/duration.js';
import { MillraceError } from '../core/errors.js';
import type { Key } from '../core/keys.js';
import { aFunction, anInteger, check, checkOptions, rule } from '../core/options.js';
import { SINK, type Sink } from '../core/sink.js';
import type { Time } from '../core/time.js';
import { combine } from '../operators/combine.js';
import { encode } from '../operators/encode.js';
import { readTimes, trackWatermarks } from '../operators/event-time.js';
import { filter } from '../operators/filter.js';
import { flatMap } from '../operators/flat-map.js';
import { keyBy } from '../operators/key-by.js';
import { late } from '../operators/late.js';
import { map } from '../operators/map.js';
import { merge } from '../operators/merge.js';
import type { Stage } from '../operators/operator.js';
import { scan } from '../operators/scan.js';
import { tableAggregate } from '../operators/table-aggregate.js';
import { take } from '../operators/take.js';
import { tap } from '../operators/tap.js';
import { windowAggregate } from '../operators/window-aggregate.js';
import { aWindow, type Windows } from '../operators/windows.js';
import type { OperatorOptions } from '../plan/plan.js';
import { type Aggregators, describeAggregates, layoutOf, type RowOf, toAggregates } from './aggregation.js';
import { checkCallback, NODE, type NodeDraft, type NodeRef, operatorRules } from './graph-builder.js';
import { type LiveStream, Returnable, type Table } from './ports.js';

/** The last argument of `eventTime`. */
export interface EventTimeOptions extends OperatorOptions {
  /** How far a record may lie behind the largest time before it, and still be on time. Default: 0. */
  readonly maxDelay?: Duration;
}

/** The last argument of an operator that keeps a state for each key until it is told otherwise. */
export interface StateOptions extends OperatorOptions {
  /** Forgets a key when the stream's time is this far past its last record. Default: never. */
  readonly ttl?: Duration;
}

const stateRules = {
  ttl: rule("a duration above 0, such as '1d'", (value) => aDuration.accepts(value) && toMs(value) > 0),
};

function ttlOf(options: StateOptions | undefined): number | undefined {
  const ttlMs = toMs(options?.ttl ?? Infinity);
  return ttlMs < Infinity ? ttlMs : undefined;
}

const aSink = rule(
  "a sink, such as toJsonl('out.jsonl')",
  (value) => typeof value === 'object' && value !== null && SINK in value,
);

function after(node: NodeRef, draft: Omit<NodeDraft, 'inputs'>, port: NodeRef['port'] = 'output'): NodeRef {
  return node.graph.add({ ...draft, inputs: [node.id] }, port);
}

/** A stream of records that only ever grows. Returned from a builder, it becomes an output. */
export class Stream<T, Kind extends 'input' | 'output' = 'input' | 'output'> extends Returnable<Kind, T> {
  /** Turns each record into another. */
  map<U>(transform: (record: T) => U, options?: OperatorOptions): Stream<U> {
    checkCallback('map', 'its first argument', transform);
    return this.#then('map', options, { needs: 'any', create: () => map(transform) });
  }

  /** Keeps the records that `keep` accepts. */
  filter<U extends T>(keep: (record: T) => record is U, options?: OperatorOptions): Stream<U>;
  filter(keep: (record: T) => unknown, options?: OperatorOptions): Stream<T>;
  filter(keep: (record: T) => unknown, options?: OperatorOptions): Stream<T> {
    checkCallback('filter', 'its first argument', keep);
    return this.#then('filter', options, { needs: 'any', records: 'same', create: () => filter(keep) });
  }

  /** Turns each record into any number of records. A generator is pulled only as fast as they can go on. */
  flatMap<U>(transform: (record: T) => Iterable<U> & object, options?: OperatorOptions): Stream<U> {
    checkCallback('flatMap', 'its first argument', transform);
    return this.#then('flatMap', options, { needs: 'any', emits: 'many', create: () => flatMap(transform) });
  }

  /** Shows each record to `look`. After a restart it may see a record again. */
  tap(look: (record: T) => void, options?: OperatorOptions): Stream<T> {
    checkCallback('tap', 'its first argument', look);
    return this.#then('tap', options, { needs: 'any', records: 'same', create: () => tap(look) });
  }

  /** The first `count` records. Sources that feed nothing else then stop. */
  take(count: number, options?: OperatorOptions): Stream<T> {
    check('take', 'its first argument', count, anInteger(0));
    const stage: Stage = {
      needs: 'all',
      records: 'same',
      startsFinished: count === 0,
      create: (context) => take(count, context),
    };
    // What came after its last record is gone, so a larger count could not go on from there.
    const layout = { count: String(count) };
    return new Stream(
      after(this[NODE], { kind: 'take', options, config: { count }, layout, stages: [stage] }),
    );
  }

  /** The records of this stream and the others. Those of one partition stay in order. */
  merge<Others extends readonly Stream<unknown>[]>(...others: Others): Stream<T | RecordsOf<Others[number]>>;
  merge<Others extends readonly Stream<unknown>[]>(
    ...others: [...Others, OperatorOptions | undefined]
  ): Stream<T | RecordsOf<Others[number]>>;
  merge(...rest: readonly unknown[]): Stream<unknown> {
    const { graph, id } = this[NODE];
    const last = rest.at(-1);
    const hasOptions =
      rest.length > 1 && (last === undefined || Object.getPrototypeOf(last ?? 0) === Object.prototype);
    const aStream = rule(
      'a stream of the same pipeline',
      (value) => value instanceof Stream && value[NODE].graph === graph,
    );
    const others = (hasOptions ? rest.slice(0, -1) : rest).map((other) => {
      check('merge', 'each argument', other, aStream);
      return (other as Stream<unknown>)[NODE].id;
    });
    const options = hasOptions ? (last as OperatorOptions) : undefined;
    const stages: Stage[] = [{ needs: 'progress', records: 'same', create: merge }];
    return new Stream(graph.add({ kind: 'merge', inputs: [id, ...others], options, stages }, 'output'));
  }

  /** Applies a reusable piece of pipeline: `stream.through(piece)` is `piece(stream)`. */
  through<Result>(piece: (stream: Stream<T>) => Result): Result {
    check('through', 'its argument', piece, aFunction);
    return piece(this);
  }

  /** Says when each record happened. Without it, a record's time is when it entered the job. */
  eventTime(timeOf: (record: T) => Time | null | undefined, options?: EventTimeOptions): Stream<T> {
    checkCallback('eventTime', 'its first argument', timeOf);
    const node = this[NODE];
    if (node.graph.follows(node.id, 'keyBy') || node.graph.follows(node.id, 'window')) {
      throw new MillraceError(
        'INVALID_PLAN',
        'eventTime must come before any keyBy or window; move it nearer the source',
      );
    }
    const maxDelayMs = toMs(options?.maxDelay ?? 0);
    const stages: Stage[] = [
      { needs: 'block', records: 'same', create: () => readTimes(timeOf) },
      { needs: 'progress', records: 'same', create: (context) => trackWatermarks(maxDelayMs, context) },
    ];
    return new Stream(
      after(node, {
        kind: 'eventTime',
        options,
        rules: { maxDelay: aFiniteDuration },
        config: { maxDelayMs },
        stages,
      }),
    );
  }

  /** Divides the stream by key. What follows keeps its state for each key. */
  keyBy<const K extends Key>(keyOf: (record: T) => K, options?: OperatorOptions): KeyedStream<K, T> {
    checkCallback('keyBy', 'its first argument', keyOf);
    const stage: Stage = { needs: 'any', records: 'same', create: () => keyBy(keyOf) };
    return new KeyedStream(after(this[NODE], { kind: 'keyBy', options, stages: [stage] }));
  }

  /** Cuts the whole stream into windows. Its rows have no `key`. */
  window(windows: Windows, options?: OperatorOptions): WindowedStream<{ start: number; end: number }, T> {
    return new WindowedStream(this[NODE], windows, false, options);
  }

  /** Makes an output that readers can join and leave, and that never slows the job. */
  live(): LiveStream<T>;
  live(options?: unknown): LiveStream<T> {
    // Each reader has its own, which it gives to `subscribe`.
    checkOptions('live', options, {});
    return new Returnable({ ...this[NODE], port: 'live' });
  }

  /** Gives the records to a sink, in order. The stream can be used for more than that. */
  to(sink: Sink<T>, options?: OperatorOptions): void {
    check('to', 'its first argument', sink, aSink);
    const { name = 'sink', encode: encodeRecord, prepare } = sink[SINK];
    after(this[NODE], {
      kind: 'sink',
      options,
      sink: sink[SINK],
      defaultName: name,
      layout: { sink: `${prepare ? 'transactional' : 'plain'} ${name}` },
      stages: encodeRecord ? [{ needs: 'any', create: () => encode(encodeRecord) }] : [],
    });
  }

  #then<U>(kind: string, options: OperatorOptions | undefined, stage: Stage): Stream<U> {
    return new Stream(after(this[NODE], { kind, options, stages: [stage] }));
  }
}

type RecordsOf<S> = S extends Returnable<unknown, infer T> ? T : never;

const aFiniteDuration = rule(aDuration.expected, (value) => aDuration.accepts(value) && value !== Infinity);

/** What `flow.input()` gives. It must be returned from the builder, and becomes an input of the job. */
export type InputStream<T> = Stream<T, 'input'>;

/** A stream whose records have keys. */
export class KeyedStream<K, T> {
  readonly #node: NodeRef;

  constructor(node: NodeRef) {
    this.#node = node;
  }

  /** Keeps a running value for each key, and emits `{ key, value }` for each record. */
  scan<State>(
    init: () => State,
    step: (state: State, record: T) => State,
    options?: StateOptions,
  ): Stream<{ key: K; value: State }> {
    checkCallback('scan', 'its first argument', init);
    checkCallback('scan', 'its second argument', step);
    const ttlMs = ttlOf(options);
    const stage: Stage = { needs: 'key', create: (context) => scan(init, step, ttlMs, context) };
    return new Stream(
      after(this.#node, {
        kind: 'scan',
        options,
        rules: stateRules,
        config: ttlMs ? { ttlMs } : {},
        stages: [stage],
      }),
    );
  }

  /** A table with one row for each key, which sums up all records of that key so far. */
  aggregate<A extends Aggregators<T>>(
    aggregators: A,
    options?: StateOptions,
  ): Table<K, RowOf<{ key: K }, A>> {
    const ttlMs = ttlOf(options);
    const aggregates = toAggregates(aggregators, ['key'], ttlMs !== undefined);
    const marks = ttlMs === undefined ? (['marks'] as const) : [];
    const stages: Stage[] = [
      {
        needs: 'any',
        records: 'tuples',
        ignores: marks,
        create: (context) => combine(aggregates, undefined, context),
      },
      {
        needs: 'key',
        emits: 'results',
        ignores: ['watermarks', ...marks],
        create: (context) => tableAggregate(aggregates, ttlMs, context),
      },
    ];
    const config = { aggregators: describeAggregates(aggregates), ...(ttlMs && { ttlMs }) };
    const layout = { aggregators: layoutOf(aggregates) };
    const draft = { kind: 'aggregate', options, rules: stateRules, config, layout, stages };
    return new Returnable(after(this.#node, draft, 'view'));
  }

  /** Cuts the records of each key into windows. */
  window(
    windows: Windows,
    options?: OperatorOptions,
  ): WindowedStream<{ key: K; start: number; end: number }, T> {
    return new WindowedStream(this.#node, windows, true, options);
  }
}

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
