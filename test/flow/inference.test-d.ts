import { expectTypeOf, test } from 'vitest';
import { jsonl } from '../../src/entry/files.js';
import {
  aggregator,
  avg,
  type Change,
  count,
  countDistinct,
  type DeadLetter,
  first,
  type Input,
  type Job,
  type LiveOutput,
  last,
  max,
  min,
  type Output,
  pipeline,
  type Stream,
  source,
  stddev,
  sum,
  toArray,
  topK,
  tumbling,
  type View,
} from '../../src/entry/index.js';
import { simulate } from '../../src/entry/testing.js';

type Quake = { time: number; net: string; mag: number; type: string; felt: number | null };
type Order = { customer: string; amount: number };

declare function recordOf<T>(stream: Stream<T>): T;
declare const quakes: Stream<Quake>;
declare const words: Stream<string>;

test("the design's whole program infers its params and rows", async () => {
  const daily = pipeline(import.meta.url, (flow, params: { path: string }) => ({
    daily: flow
      .from(jsonl<Quake>(params.path))
      .eventTime((q) => q.time, { maxDelay: '7d' })
      .filter((q) => q.type === 'earthquake')
      .keyBy((q) => q.net)
      .window(tumbling('1d'))
      .aggregate({ n: count(), strongest: max((q) => q.mag) }),
  }));
  type Row = { key: string; start: number; end: number; n: number; strongest: number };
  const job = await daily.start({ path: 'quakes.jsonl' }, { threads: 4 });
  for await (const row of job.outputs.daily) expectTypeOf(row).toEqualTypeOf<Row>();
  expectTypeOf(await daily.collect({ path: 'a' })).toEqualTypeOf<{ daily: Row[] }>();
  expectTypeOf(await simulate(daily, { path: 'a' }).drain('daily')).toEqualTypeOf<Row[]>();
  // @ts-expect-error It needs its params.
  daily.start();
  // @ts-expect-error There is no such option.
  daily.start({ path: 'a' }, { thread: 4 });
});

test('each port lands among the inputs, outputs or views', async () => {
  const billing = pipeline(import.meta.url, (flow) => {
    const orders = flow.input<Order>();
    const totals = orders.keyBy((o) => o.customer).aggregate({ spent: sum((o) => o.amount) });
    return { orders, totals, large: orders.filter((o) => o.amount > 9).live(), dead: flow.deadLetters };
  });
  type Total = { key: string; spent: number };
  const job = await billing.start(undefined, { onError: 'skip' });
  expectTypeOf(job.inputs).toEqualTypeOf<{ readonly orders: Input<Order> }>();
  expectTypeOf(job.outputs).toEqualTypeOf<{
    readonly large: LiveOutput<Order>;
    readonly dead: Output<DeadLetter>;
  }>();
  expectTypeOf(job.views).toEqualTypeOf<{ readonly totals: View<string, Total> }>();
  expectTypeOf(await (await job.snapshot()).views.totals.get('ada')).toEqualTypeOf<Total | undefined>();
  for await (const change of job.views.totals.changes()) expectTypeOf(change).toEqualTypeOf<Change<Total>>();
  job.on('dead-letter', (letter) => expectTypeOf(letter.record).toBeUnknown());
  expectTypeOf(job).toExtend<AsyncDisposable>();
  // @ts-expect-error An order has an amount.
  job.inputs.orders.send({ customer: 'ada' });
});

test('a builder may return nothing, but no unfinished stream', async () => {
  const silent = pipeline(import.meta.url, (flow) => {
    flow.from([1]).tap(console.log);
  });
  expectTypeOf(await silent.start()).toEqualTypeOf<Job<void>>();
  // @ts-expect-error A keyed stream is no port.
  pipeline(import.meta.url, (flow) => ({ keyed: flow.from([1]).keyBy((n) => n) }));
});

test('sources give the type of their records, and never any', () => {
  pipeline(import.meta.url, (flow) => {
    expectTypeOf(recordOf(flow.from([1, 2]))).toEqualTypeOf<number>();
    expectTypeOf(recordOf(flow.from(async () => new Set(['a'])))).toEqualTypeOf<string>();
    expectTypeOf(
      recordOf(
        flow.from(async function* () {
          yield 1n;
        }),
      ),
    ).toExtend<bigint>();
    expectTypeOf(recordOf(flow.from(() => process.stdin))).toBeUnknown();
    expectTypeOf(recordOf(flow.from<Buffer>(() => process.stdin))).toEqualTypeOf<Buffer>();
    expectTypeOf(recordOf(flow.from(({ offset }) => [offset]))).toEqualTypeOf<number>();
    expectTypeOf(recordOf(flow.input())).toBeUnknown();
    const own = source({
      partitions: ['a', 'b'],
      async *read(name, { position = 0 }) {
        yield { records: [{ name }], position: position + 1 };
      },
    });
    expectTypeOf(recordOf(flow.from(own))).toEqualTypeOf<{ name: string }>();
  });
});

test('operators carry types along', () => {
  expectTypeOf(recordOf(words.flatMap((line) => line.split(' ')))).toEqualTypeOf<string>();
  expectTypeOf(recordOf(words.merge(quakes, { name: 'both' }))).toEqualTypeOf<string | Quake>();
  expectTypeOf(
    recordOf(words.merge(quakes).filter((each) => typeof each === 'string')),
  ).toEqualTypeOf<string>();
  expectTypeOf(recordOf(words.through((all) => all.map((word) => word.length)))).toEqualTypeOf<number>();
  expectTypeOf(recordOf(quakes.window(tumbling(1)).late())).toEqualTypeOf<Quake>();
  const running = quakes
    .keyBy((q) => [q.net, q.mag])
    .scan(
      () => 0,
      (total, q) => total + q.mag,
    );
  expectTypeOf(recordOf(running)).toEqualTypeOf<{ key: readonly [string, number]; value: number }>();
  // @ts-expect-error An object is no key.
  quakes.keyBy((q) => q);
  // @ts-expect-error A string's characters are not wanted.
  words.flatMap((word) => word.trim());
  // @ts-expect-error That is no duration.
  quakes.eventTime((q) => q.time, { maxDelay: '10 secs' });
});

test('aggregators see the record, and are nullable only if they can be null', () => {
  const rows = quakes.window(tumbling('1h')).aggregate({
    least: min((q) => q.mag),
    felt: avg((q) => q.felt),
    spread: stddev((q) => q.mag),
    earliest: first(),
    net: last((q) => q.net),
    all: toArray(),
    mags: toArray((q) => q.mag),
    top: topK(3, (q) => q.mag),
    nets: countDistinct((q) => q.net),
    own: aggregator({ init: () => 0, add: (total, q) => total + q.mag, result: (total) => `${total}` }),
  });
  expectTypeOf(recordOf(rows)).toEqualTypeOf<{
    start: number;
    end: number;
    least: number;
    felt: number | null;
    spread: number | null;
    earliest: Quake;
    net: string;
    all: Quake[];
    mags: number[];
    top: Quake[];
    nets: number;
    own: string;
  }>();
  // @ts-expect-error Only numbers can be summed.
  quakes.keyBy((q) => q.net).aggregate({ total: sum((q) => q.net) });
});
