import { count, pipeline, tumbling } from 'millrace';
import { simulate } from 'millrace/testing';
import { expect, onTestFinished, test, vi } from 'vitest';

const define = (build) => pipeline(import.meta.url, build);
const same = (n) => n;
const tableOf = (stream) => stream.keyBy(same).latest();
const isFound = (_n, row) => row !== undefined;

async function outcomeOf(build) {
  const warnings = [];
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation((_, { code }) => warnings.push(code));
  onTestFinished(() => spy.mockRestore());
  return { ...(await define(build).collect(undefined, { threads: 0 })), warnings };
}

test('a source that would have to wait for itself is warned of', async () => {
  const looksItselfUp = (flow) => {
    const numbers = flow.from([1]);
    return { out: numbers.lookup(tableOf(numbers), same, isFound) };
  };
  const readsItsOwnBroadcast = (flow) => {
    const numbers = flow.from([1]);
    const newest = numbers.broadcast(0);
    return { out: numbers.map(() => newest.value) };
  };
  for (const build of [looksItselfUp, readsItsOwnBroadcast])
    expect((await outcomeOf(build)).warnings).toEqual(['RACE']);
});

test('a lookup waits for its table even if its stream is broadcast, and a broadcast for an earlier one', async () => {
  const { found } = await outcomeOf((flow) => {
    const numbers = flow.from([1, 2]);
    numbers.broadcast(0);
    return { found: numbers.lookup(tableOf(flow.from([1, 2])), same, isFound) };
  });
  expect(found).toEqual([true, true]);
  const chained = await outcomeOf((flow) => {
    const first = flow.from([1, 2, 3, 4, 5]).broadcast(0);
    const second = flow
      .from([1])
      .map((n) => n + first.value)
      .broadcast(0);
    return { out: flow.from([0]).map(() => second.value), dead: flow.deadLetters };
  });
  expect(chained).toEqual({ out: [6], dead: [], warnings: [] });
});

test.each([
  [undefined, [expect.stringMatching(/source "quiet" has given nothing for 60s.*idleAfter/)]],
  ['5s', []],
])(
  'a quiet input that holds back a join is named once, unless it has an idleAfter (%s)',
  async (idleAfter, expected) => {
    const job = simulate(
      define((flow) => {
        const [busy, quiet] = [flow.input(), flow.input()];
        const [left, right] = [busy, quiet].map((input) =>
          input.eventTime(same, { idleAfter }).keyBy(() => 1),
        );
        left.join(right, same, { within: 1, type: 'left' });
        return { busy, quiet };
      }),
    );
    const warnings = [];
    job.on('warning', ({ message }) => warnings.push(message));
    for (let time = 0; time < 200_000; time += 20_000) {
      await job.inputs.busy.send(time);
      await job.advance('20s');
    }
    await job.stop();
    expect(warnings).toEqual(expected);
  },
);

test('a rescale keeps the time that an idle partition has gained', async () => {
  const job = simulate(
    define((flow) => {
      const times = flow.input();
      return {
        times,
        rows: times.eventTime(same, { idleAfter: '1s' }).window(tumbling('1h')).aggregate({ n: count() }),
      };
    }),
  );
  await job.inputs.times.send(0);
  await job.advance('59m');
  await job.rescale(3);
  await job.advance('2m');
  expect(await job.drain('rows')).toHaveLength(1);
  await job.stop();
});

test('a lookup as of event time may read its own source', async () => {
  const outcome = await outcomeOf((flow) => {
    const times = flow.from([1]).eventTime(same);
    return { found: times.lookup(tableOf(times), same, isFound, { asOf: true }) };
  });
  expect(outcome).toEqual({ found: [true], warnings: [] });
});
