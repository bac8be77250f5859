import { count, pipeline, source, tumbling } from 'millrace';
import { expect, test } from 'vitest';

const define = (builder) => pipeline(import.meta.url, builder);
const same = (record) => record;
const refusal = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });

test('plan() gives the graph as plain data, and reads nothing', () => {
  const unread = () => expect.unreachable();
  const { nodes } = define((flow, size) => ({
    rows: flow
      .from(unread)
      .map(same)
      .through((stream) => stream.map(same))
      .eventTime(same, { maxDelay: '2s', name: 'clock' })
      .window(tumbling(size))
      .aggregate({ n: count() }),
  })).plan('1m');
  expect(JSON.parse(JSON.stringify(nodes))).toEqual(nodes);
  expect(nodes).toMatchObject([
    { id: 0, kind: 'from', inputs: [] },
    { name: 'map', inputs: [0] },
    { name: 'map-2', inputs: [1] },
    { name: 'clock', config: { maxDelayMs: 2000 } },
    { kind: 'window', config: { windows: { sizeMs: 60_000 }, aggregators: { n: 'count' } } },
    { kind: 'output', config: { port: 'rows' } },
  ]);
});

test('a builder that returns nothing still runs', async () => {
  const seen = [];
  const looking = define((flow) => void flow.from([1, 2]).tap((n) => seen.push(n)));
  expect(await looking.collect(undefined, { threads: 0 })).toEqual({});
  expect(seen).toEqual([1, 2]);
});

test.each([
  ['needs a source', () => ({})],
  ['is not returned', (flow) => ({ out: flow.input().map(same) })],
  ['object of named ports', (flow) => flow.from([])],
  ['finish a keyBy', (flow) => ({ out: flow.from([]).keyBy(same) })],
  ['two operators are named "a"', (flow) => void flow.from([], { name: 'a' }).map(same, { name: 'a' })],
  ['before any keyBy', (flow) => void flow.from([]).keyBy(same).scan(Number, same).eventTime(same)],
  ['already has a field "end"', (flow) => void flow.from([]).window(tumbling(1)).aggregate({ end: count() })],
])('a faulty plan is refused with "%s"', (text, builder) => {
  expect(() => define(builder).plan()).toThrow(refusal('INVALID_PLAN', text));
});

test.each([
  ['map: unknown option "paralelism"', (s) => s.map(same, { paralelism: 1 })],
  ['parallelism must be 1, got 2', (s) => s.tap(same, { parallelism: 2 })],
  ['mailbox.capacity must be', (s) => s.filter(same, { mailbox: { capacity: 0 } })],
  ['unknown option "mailbox.overflow"', (s) => s.flatMap(same, { mailbox: { overflow: 'fail' } })],
  ['not async', (s) => s.filter(async () => false)],
  [
    "maxDelay must be a duration such as '10s', got '10 secs'",
    (s) => s.eventTime(same, { maxDelay: '10 secs' }),
  ],
  ['take: its first argument', (s) => s.take(-1)],
  ['merge: each argument', (s) => s.merge([1])],
  ['merge: unknown option "nam"', (s) => s.merge(s, { nam: 'a' })],
  ['window: its first argument', (s) => s.window('1m')],
  ['window: unknown option "triger"', (s) => s.window(tumbling(1), { triger: {} })],
  ['aggregate: n must be an aggregator', (s) => s.keyBy(same).aggregate({ n: count })],
  ['live: unknown option "capacity"', (s) => s.live({ capacity: 5 })],
  ['input: unknown option "size"', (_, flow) => flow.input({ size: 1 })],
  ['such as () => stream', (_, flow) => flow.from(new Set())],
  ['source: read must be a function', () => source({ partitions: [] })],
])('a bad argument is refused with: %s', (text, use) => {
  const faulty = define((flow) => void use(flow.from([]), flow));
  expect(() => faulty.plan()).toThrow(refusal('INVALID_OPTION', text));
});

test.each([
  [{ thread: 2 }, 'unknown option "thread"'],
  [{ threads: -1 }, 'threads must be'],
  [{ onError: 'ignore' }, "got 'ignore'"],
  [{ delivery: 'once' }, 'delivery must be'],
  [{ restart: { backoff: { min: 9, max: 1 } } }, 'backoff.max'],
])('start() refuses %j', async (options, text) => {
  const empty = define((flow) => ({ out: flow.from([]) }));
  await expect(empty.start(undefined, options)).rejects.toEqual(refusal('INVALID_OPTION', text));
});

test("a job's methods refuse unknown options and events", async () => {
  const job = await define((flow) => {
    const numbers = flow.input();
    return { numbers, out: numbers.live() };
  }).start(undefined, { threads: 0 });
  await expect(job.inputs.numbers.send(1, { until: 'done' })).rejects.toThrow("got 'done'");
  await expect(job.stop({ window: 'keep' })).rejects.toThrow('unknown option "window"');
  expect(() => job.outputs.out.subscribe({ overflow: 'wait' })).toThrow("got 'wait'");
  expect(() => job.on('error', same)).toThrow("got 'error'");
  await job.stop();
});

test('collect() refuses a pipeline with an input', async () => {
  const pushed = define((flow) => ({ numbers: flow.input() }));
  await expect(pushed.collect()).rejects.toEqual(refusal('INVALID_PLAN', 'use start()'));
});
