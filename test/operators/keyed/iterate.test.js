import { count, pipeline, tumbling } from 'millrace';
import { expect, test } from 'vitest';
import { forSeeds, trial } from './trial.js';

const collect = (build, options) =>
  pipeline(import.meta.url, build).collect(undefined, { threads: 0, ...options });

const collatz = (loop) => ({
  again: loop
    .filter(({ n }) => n > 1)
    .map(({ n, steps }) => ({ n: n % 2 ? 3 * n + 1 : n / 2, steps: steps + 1 })),
  done: loop.filter(({ n }) => n === 1).map(({ steps }) => steps),
});
const starts = (flow, numbers) => flow.from(numbers).map((n) => ({ n, steps: 0 }));

test('records leave a loop in the order in which they came, however many rounds each takes', () =>
  forSeeds(8, async (seed) => {
    const { steps } = await trial(seed, (flow) => ({
      steps: starts(flow, [27, 1, 6, 97, 2]).iterate(collatz),
    }));
    expect(steps).toEqual([111, 0, 8, 118, 1]);
  }));

test('a loop with state walks a graph as a breadth-first search does, through crashes and rescales', () =>
  forSeeds(20, async (seed, random) => {
    const links = Array.from({ length: 40 }, () =>
      Array.from({ length: random.below(3) }, () => random.below(40)),
    );
    const roots = Array.from({ length: 25 }, () => random.below(40));
    const { visited } = await trial(seed, (flow) => ({
      visited: flow.from(roots).iterate((loop) => {
        const fresh = loop.keyBy((page) => page).distinct();
        return { again: fresh.flatMap((page) => links[page]), done: fresh };
      }),
    }));
    const expected = new Set();
    for (const root of roots) {
      const queue = [root];
      for (const page of queue) if (!expected.has(page) && expected.add(page)) queue.push(...links[page]);
    }
    expect(visited).toEqual([...expected]);
  }));

test('state in a loop follows its ttl, and results keep the time of the record that entered', async () => {
  const { rows } = await collect((flow) => ({
    rows: flow
      .from([0, 5, 100])
      .eventTime((time) => time)
      .map(() => 3)
      .iterate((loop) => {
        const fresh = loop.keyBy((n) => n).distinct({ ttl: 50 });
        return { again: fresh.filter((n) => n > 1).map((n) => n - 1), done: fresh };
      })
      .window(tumbling(10))
      .aggregate({ n: count() }),
  }));
  expect(rows.map(({ start, n }) => [start, n])).toEqual([
    [0, 3],
    [100, 3],
  ]);
});

test('a record that passes maxRounds fails the job with its position, or is skipped', async () => {
  const build = (flow) => ({
    steps: starts(flow, [6, 27, 2]).iterate(collatz, { maxRounds: 20 }),
    dead: flow.deadLetters,
  });
  await expect(collect(build)).rejects.toMatchObject({
    message: expect.stringContaining('after 20 rounds (maxRounds)'),
    position: { offset: 1 },
  });
  expect(await collect(build, { onError: 'skip' })).toMatchObject({
    steps: [8, 1],
    dead: [{ record: { n: 27 } }],
  });
});

test('a loop that doubles each round is refused long before it fills the memory', async () => {
  const doubling = (loop) => ({ again: loop.merge(loop), done: loop.filter(() => false) });
  await expect(collect((flow) => ({ out: flow.from([1]).iterate(doubling) }))).rejects.toThrow(
    /records in one round/,
  );
});

test.each([
  [(loop) => ({ again: loop }), /"done" is none/],
  [(loop) => ({ again: loop, done: loop.batch(2) }), /"batch" can't be inside a loop/],
  [
    (loop) => ({ again: loop.map((n) => n, { onError: 'skip' }), done: loop }),
    /give onError and mailbox to iterate/,
  ],
  [
    (loop) => ({
      again: loop,
      done: loop.keyBy(() => 1).process({ init() {}, onRecord() {}, onTimer() {} }),
    }),
    /can't have timers/,
  ],
])('a body that could not reach a fixpoint is refused (%#)', async (body, message) => {
  await expect(collect((flow) => ({ out: flow.from([1]).iterate(body) }))).rejects.toThrow(message);
});
