import {
  aggregator,
  count,
  countWindow,
  globalWindow,
  hopping,
  session,
  toArray,
  trailing,
  tumbling,
} from 'millrace';
import { simulate } from 'millrace/testing';
import { expect, test } from 'vitest';
import { define } from './trial.js';

const same = (value) => value;
const timed = (flow, times, maxDelay = 0) => flow.from(times).eventTime(same, { maxDelay });
const collect = (builder, options) => define(builder).collect(undefined, { threads: 0, ...options });

test.each([
  [0, 8, 15],
  [0, 15, 8],
  [8, 0, 15],
  [8, 15, 0],
  [15, 0, 8],
  [15, 8, 0],
])('with a gap of 10, events at %i, %i and %i are one session', async (...times) => {
  const { rows } = await collect((flow) => ({
    rows: timed(flow, times, 15).window(session(10)).aggregate({ n: count() }),
  }));
  expect(rows).toEqual([{ start: 0, end: 25, n: 3 }]);
});

test('a hopping window adds each record once, and merges a few times for each row', async () => {
  const calls = { add: 0, merge: 0 };
  const n = aggregator({
    init: () => 0,
    add: (total) => total + 1 + 0 * calls.add++,
    merge: (a, b) => a + b + 0 * calls.merge++,
  });
  const times = Array.from({ length: 1000 }, (_, i) => i);
  const { rows } = await collect((flow) => ({
    rows: timed(flow, times).window(hopping(400, 1)).aggregate({ n }),
  }));
  expect(rows[700]).toEqual({ start: 301, end: 701, n: 400 });
  expect(calls.add).toBe(1000);
  expect(calls.merge / rows.length).toBeLessThan(30);
});

const KINDS = {
  hopping: [hopping(4, 2)],
  session: [session(2), { allowedLateness: 5 }],
  trailing: [trailing(3)],
  'a tumbling count': [countWindow(2)],
  'a sliding count': [countWindow(3, 2)],
  'hopping with a trigger': [hopping(4, 2), { trigger: { early: { count: 1 } }, mode: 'retracting' }],
};

/** A list whose `add` throws after changing it, or whose `result` throws. */
const listOf = ({ badRecord, badLength }) =>
  aggregator({
    init: () => [],
    add(list, time) {
      list.push(time);
      if (time === badRecord) throw new Error('bad record');
    },
    merge: (list, later) => [...list, ...later],
    result(list) {
      if (list.length === badLength) throw new Error('bad result');
      return list;
    },
  });

const skipping = (kind, times, faults) =>
  collect(
    (flow) => ({
      rows: timed(flow, times, 10)
        .window(...KINDS[kind])
        .aggregate({ n: count(), list: listOf(faults) }),
      dead: flow.deadLetters,
    }),
    { onError: 'skip' },
  );

test.each(Object.keys(KINDS))('%s keeps no part of a record that is skipped', async (kind) => {
  const { rows, dead } = await skipping(kind, [0, 3, 1.5, 4, 9], { badRecord: 1.5 });
  expect(rows).toEqual((await skipping(kind, [0, 3, 4, 9], {})).rows);
  expect(dead.map(({ record }) => record)).toEqual([1.5]);
});

test.each(Object.keys(KINDS))('%s skips only the rows whose result throws', async (kind) => {
  const times = [0, 1, 2, 5, 6, 12, 20];
  const { rows, dead } = await skipping(kind, times, { badLength: 2 });
  const all = (await skipping(kind, times, {})).rows.filter(({ pane }) => !pane?.retract);
  expect(rows.filter(({ pane }) => !pane?.retract)).toEqual(all.filter(({ n }) => n !== 2));
  expect(dead).toHaveLength(all.filter(({ n }) => n === 2).length);
});

test('a join skips only the pair for which its callback throws', async () => {
  const { pairs, dead } = await collect(
    (flow) => {
      const keyed = timed(flow, [1, 2]).keyBy(() => 'k');
      const pair = (left, right) => (left > right ? left.not.there : [left, right]);
      return { pairs: keyed.join(keyed, pair, { window: tumbling(10) }), dead: flow.deadLetters };
    },
    { onError: 'skip' },
  );
  expect(pairs.join(' ')).toBe('1,1 1,2 2,2');
  expect(dead.map(({ record }) => record)).toEqual([{ left: 2, right: 1 }]);
});

test.each([0, 2])(
  'a join makes the pairs of a hot key only as fast as they are taken, on %i threads',
  async (threads) => {
    let [made, taken, lead] = [0, 0, 0];
    const tight = { mailbox: { capacity: 1 } };
    const pipeline = define((flow) => {
      const keyed = timed(flow, Array(400).fill(1)).keyBy(() => 'hot');
      const take = () => {
        lead = Math.max(lead, made - taken++);
      };
      keyed.join(keyed, () => made++, { window: tumbling(10) }).tap(take, tight);
    });
    await simulate(pipeline, undefined, { threads }).done;
    expect(taken).toBe(400 * 400);
    expect(lead).toBeLessThan(20_000);
  },
);

test('without eventTime, the clock closes every kind of window, and those after it', async () => {
  const pipeline = define((flow) => {
    const input = flow.input();
    const rowsOf = (...given) => input.window(...given).aggregate({ all: toArray() });
    const held = rowsOf(tumbling(100), { allowedLateness: 50 });
    return {
      input,
      nested: held.window(tumbling(200)).aggregate({ n: count() }),
      hops: rowsOf(hopping(200, 100)),
      sessions: rowsOf(session(100)),
      trails: rowsOf(trailing(100)),
      ticks: rowsOf(globalWindow(), { trigger: { every: { delay: 100 } } }),
    };
  });
  const job = simulate(pipeline, undefined, { seed: 1 });
  await job.inputs.input.send('a');
  await job.advance(250);
  const counts = {};
  for (const name of Object.keys(job.outputs)) counts[name] = (await job.drain(name)).length;
  expect(counts).toEqual({ nested: 1, hops: 2, sessions: 1, trails: 1, ticks: 1 });
  await job.stop();
});

const noMerge = { own: aggregator({ init: () => 0, add: (n) => n + 1 }) };
const named = { name: 'w' };

const planOf = (use) => define((flow) => void use(flow.from([]).keyBy(same), flow)).plan();

test.each([
  ['tumbling: size must be a duration of whole milliseconds above 0', tumbling(0)],
  [
    "tumbling: timeZone must be the name of a time zone, such as 'Europe/Berlin', got 'Mars/Olympus'",
    tumbling('1d', { timeZone: 'Mars/Olympus' }),
  ],
  ['tumbling: timeZone must be', tumbling('1d', { timeZone: 'local' })],
  ['tumbling: size must be whole days, weeks or months', tumbling('1h', { timeZone: 'UTC' })],
  ['tumbling: offset must be', tumbling('1h', { offset: 0.5 })],
  ['tumbling: unknown option "zone"', tumbling('1d', { zone: 'UTC' })],
  ['tumbling: options must be an object', tumbling('1d', 'UTC')],
  ['hopping: size must be', hopping(0, 1)],
  ['hopping: slide must be', hopping('1h')],
  ['hopping: unknown option "offset"', hopping(2, 1, { offset: 1 })],
  ['session: gap must be', session(-1)],
  ['session: unknown option "name"', session(1, named)],
  ['trailing: size must be', trailing('1mo')],
  ['trailing: unknown option "name"', trailing(1, named)],
  ['countWindow: size must be', countWindow(0)],
  ['countWindow: slide must be', countWindow(2, -1)],
  ['countWindow: unknown option "name"', countWindow(2, 1, named)],
  ['globalWindow: options must be', globalWindow('1h')],
])('the operator is named, wherever it gets its name, with: %s', (text, window) => {
  const n = { n: count() };
  expect(() => planOf((s) => s.window(window, named).aggregate(n))).toThrow(`window "w": ${text}`);
  expect(() => planOf((s) => s.window(window).aggregate(n, named))).toThrow(`window "w": ${text}`);
  expect(() => planOf((s) => s.window(window, named))).toThrow(`window "w": ${text}`);
  expect(() => planOf((_, flow) => flow.from([]).window(window, named).late())).toThrow(
    `window "w": ${text}`,
  );
  expect(() => planOf((s) => s.window(window).late(named))).toThrow(`late "w": ${text}`);
  const canJoin = /^(tumbling|hopping|session)/.test(text);
  expect(() => planOf((s) => s.join(s, same, { ...named, window }))).toThrow(
    `join "w": ${canJoin ? text : 'window must be a tumbling, hopping or session window'}`,
  );
});

test.each([{ within: 1 }, { window: tumbling(1) }])('a join with %j needs one kind of time', (options) => {
  const join = (pick) => () =>
    planOf((clocked, flow) => {
      const events = timed(flow, []).keyBy(same);
      const table = events.latest();
      const [left, right] = pick({
        clocked,
        events,
        changes: table.changes().keyBy(same),
        lookedUp: flow.from([]).lookup(table, same, same).keyBy(same),
        rows: events.window(tumbling(1)).aggregate({ n: count() }).keyBy(same),
      });
      left.join(right, same, { ...options, ...named });
    });
  expect(join((s) => [s.events, s.clocked])).toThrow(
    'join "w": the left side has event time, but the right side has the time of the clock; call eventTime before keyBy on both sides, or on neither',
  );
  expect(join((s) => [s.changes, s.events])).toThrow('the right side has event time');
  expect(join((s) => [s.lookedUp, s.events])).toThrow('the right side has event time');
  expect(join((s) => [s.rows, s.events])).not.toThrow();
  expect(join((s) => [s.changes, s.clocked])).not.toThrow();
  expect(join((s) => [s.lookedUp, s.clocked])).not.toThrow();
});

test.each([
  [
    'window "w": trigger.late would never fire, because the window closes at its end; add an allowedLateness',
    (s) => s.window(tumbling(5), { trigger: { late: { count: 1 } } }).aggregate({ n: count() }, named),
  ],
  [
    'no record is late for globalWindow; use trigger.every',
    (s) => s.window(globalWindow(), { trigger: { late: { delay: 1 } } }),
  ],
  [
    'join "w": give either within or window',
    (s) => s.join(s, same, { ...named, within: 1, window: session(1) }),
  ],
  ['window "w": allowedLateness must be', (s) => s.window(session(1), { ...named, allowedLateness: -1 })],
  [
    'window "w": trigger.early.delay must be',
    (s) => s.window(session(1), { ...named, trigger: { early: { delay: -1 } } }),
  ],
  [
    'trigger.every must be either',
    (s) => s.window(session(1), { trigger: { every: { count: 1, delay: 1 } } }),
  ],
  [
    'either { early, late } or { every }',
    (s) => s.window(session(1), { trigger: { every: { count: 1 }, late: { count: 1 } } }),
  ],
  ['mode needs a trigger', (s) => s.window(session(1), { mode: 'discarding' })],
  ['trailing takes no trigger', (s) => s.window(trailing(1), { trigger: {} })],
  ['globalWindow takes no allowedLateness', (s) => s.window(globalWindow(), { allowedLateness: 1 })],
  [
    'aggregate "w": the row already has a field "pane"',
    (s) => s.window(session(1), { ...named, trigger: {} }).aggregate({ pane: count() }),
  ],
  [
    'window "w": the aggregator "own" needs a merge',
    (s) => s.window(hopping(2, 1)).aggregate(noMerge, named),
  ],
  ['because session(1ms)', (s) => s.window(session(1)).aggregate(noMerge)],
  ['because trailing(1ms)', (s) => s.window(trailing(1)).aggregate(noMerge)],
  ['because countWindow(2, 1)', (s) => s.window(countWindow(2, 1)).aggregate(noMerge)],
  [
    'join "w": window must be a tumbling, hopping or session',
    (s) => s.join(s, same, { ...named, window: trailing(1) }),
  ],
])('the plan is refused with: %s', (text, use) => {
  expect(() => planOf(use)).toThrow(text);
});

test('windows that never join states take an aggregator without merge', async () => {
  const { counted, all } = await collect((flow) => ({
    counted: flow.from([1, 2, 3]).window(countWindow(2)).aggregate(noMerge),
    all: flow.from([1, 2, 3]).window(globalWindow()).aggregate(noMerge),
  }));
  expect([counted, all]).toEqual([[{ own: 2 }, { own: 1 }], [{ own: 3 }]]);
});
