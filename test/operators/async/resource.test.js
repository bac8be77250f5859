import { expect, test } from 'vitest';
import { runScript } from '../../package/project.js';
import { define, failsAt, failureOf, range, simulated } from '../../runtime/fixtures/jobs.js';

/** A job whose resource writes down each time that it is opened or closed. */
function logged(options) {
  const log = { opened: 0, open: new Set() };
  const job = simulated((flow) => {
    const resource = flow.resource(
      async () => {
        log.open.add(++log.opened);
        return log.opened;
      },
      (id) => log.open.delete(id),
    );
    const numbers = flow.input();
    return { numbers, isOpen: numbers.map(failsAt(-1)).map(() => log.open.has(resource.value)) };
  }, options);
  return { job, log };
}

test('it is opened once on each thread, and again only on a new thread', async () => {
  const { job, log } = logged({ threads: 3 });
  const check = async (opened, open) => {
    await job.inputs.numbers.sendAll(range(5));
    expect(await job.drain('isOpen')).toEqual([true, true, true, true, true]);
    expect([log.opened, log.open.size]).toEqual([opened, open]);
  };
  await check(3, 3);
  await job.crash({ operator: 'map' });
  await check(3, 3);
  await job.crash({ thread: 2 });
  await check(4, 3);
  await job.rescale(0);
  await check(5, 1);
  await job.rescale(2);
  await check(7, 2);
});

test.for([
  ['stops', (job) => job.stop()],
  ['is aborted', (job) => job.advance(0).then(() => job.abort())],
  ['fails', (job) => job.inputs.numbers.send(-1).then(() => failureOf(job.done))],
])('it is closed when the job %s', async ([, end]) => {
  for (const threads of [0, 2]) {
    const { job, log } = logged({ threads });
    await end(job);
    expect([log.opened, log.open.size]).toEqual([threads || 1, 0]);
  }
});

test('a failure to open fails start(), and those before it are closed', async () => {
  const closed = [];
  const broken = define((flow) => {
    const first = flow.resource(
      () => 'first',
      (value) => closed.push(value),
    );
    flow.resource(() => Promise.reject(new RangeError(`no second after the ${first.value}`)));
    return { out: flow.from([1]) };
  });
  const error = await failureOf(broken.start(undefined, { threads: 0 }));
  expect(error.message).toBe('resource 2 of 2 failed to open: no second after the first');
  expect([error.cause.name, closed]).toEqual(['RangeError', ['first']]);
});

test('a failure to close is a warning, and the others are still closed, last first', async () => {
  const closed = [];
  const job = simulated(
    (flow) => {
      for (const n of range(3))
        flow.resource(
          () => n,
          (value) => closed.push(failsAt(1)(value)),
        );
      return { out: flow.from([1]) };
    },
    { threads: 1 },
  );
  await job.done;
  expect(closed).toEqual([2, 0]);
  expect(job.seen.warning).toMatchObject([{ message: 'resource 2 of 3 failed to close: no 1' }]);
});

test('reading its value in the builder is refused', () => {
  const early = define((flow) => ({ out: flow.from([flow.resource(() => 1).value]) }));
  expect(() => early.plan()).toThrow(/only in an operator's callback.*builder/);
});

test('on real threads it is closed on those that can, when another is stuck in a callback', async () => {
  const script = `
    import { writeSync } from 'node:fs';
    import { pipeline } from 'millrace';
    const jobs = pipeline(import.meta.url, (flow) => {
      const tool = flow.resource(() => 'closed\\n', (text) => writeSync(1, text));
      const loop = () => {
        new BroadcastChannel('loop').postMessage(tool.value);
        for (;;);
      };
      return { results: flow.from([1]).map(loop) };
    });
    const channel = new BroadcastChannel('loop');
    const begun = new Promise((resolve) => (channel.onmessage = resolve));
    const job = await jobs.start(undefined, { threads: 2 });
    job.on('warning', ({ code }) => writeSync(1, code + '\\n'));
    await begun;
    channel.close();
    await job.abort();`;
  expect((await runScript(script)).stdout).toMatch(/^closed\n(TIMEOUT\n)+$/);
});
