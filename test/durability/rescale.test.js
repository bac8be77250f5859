import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { count, tumbling } from 'millrace';
import { jsonl, toJsonl } from 'millrace/files';
import { describe, expect, test } from 'vitest';
import { jsonLines, namesIn, newFolder, readJsonLines } from './fixtures/folders.js';
import { differsInWorkers, stateful, statefulInput } from './fixtures/pipelines.js';
import {
  failsAt,
  failsOnce,
  failureOf,
  naturals,
  range,
  readAll,
  resultsOf,
  runWith,
  seededRandom,
  simulated,
  started,
  startHere,
  statsOf,
  TUNING,
} from './fixtures/runs.js';

const checking = (check) => (flow) => {
  const input = flow.input({ capacity: 16 });
  return { input, ...stateful(input.map(check)) };
};
const build = checking((n) => n);
const withoutRescaling = (length) => runWith(build, range(length), { threads: 0 });

async function turns(count) {
  for (let turn = 0; turn < count; turn++) await new Promise(setImmediate);
}

function rescalesOf(job) {
  const seen = [];
  job.on('rescale', ({ threads }) => seen.push(threads));
  return seen;
}

test('real threads come and go under load, from and to none, and the answer is the same', async () => {
  const job = await statefulInput.start(undefined, { threads: 0, stateDir: newFolder() });
  const [reading, rescales] = [resultsOf(job), rescalesOf(job)];
  let sent = 0;
  for (const threads of [2, 1, 0]) {
    let isDone = false;
    const rescaling = job.rescale(threads).finally(() => {
      isDone = true;
    });
    while (!isDone) await job.inputs.input.send(sent++, { until: 'committed' });
    await rescaling;
    expect(job.stats()).toMatchObject({ threads, restarts: 0 });
  }
  await job.stop({ windows: 'emit' });
  expect(await reading).toEqual(await withoutRescaling(sent));
  expect(rescales).toEqual([2, 1, 0]);
});

test.each(range(4))(
  'under load it changes no answer and no count, and is no restart (seed %i)',
  async (seed) => {
    const options = { seed, threads: seed % 3, store: seed < 2 ? 'heap' : 'disk', onError: 'fail' };
    const job = await started(build, { ...options, ...(seed % 2 && { stateDir: newFolder() }) });
    const reading = resultsOf(job);
    const sending = job.inputs.input.sendAll(range(200));
    for (const threads of [3, 0, 1, 4, 2]) await job.rescale(threads);
    await sending;
    await job.stop({ windows: 'emit' });
    expect(await reading).toEqual(await withoutRescaling(200));
    expect(statsOf(job, 'scan')).toMatchObject({ recordsIn: 200, recordsOut: 200 });
    expect(job.seen).toMatchObject({ restart: [], warning: [] });
  },
);

test('files are read and written as if nothing had happened', async () => {
  const folder = newFolder();
  writeFileSync(join(folder, 'a.in'), jsonLines(range(300)));
  writeFileSync(join(folder, 'b.in'), jsonLines(range(600).slice(300)));
  const copying = (flow) => flow.from(jsonl(join(folder, '*.in'))).to(toJsonl(join(folder, 'out')));
  const job = simulated(copying, { [TUNING]: { maxBlockRecords: () => 10 } });
  const rescales = rescalesOf(job);
  for (const threads of [3, 0, 1]) await job.rescale(threads);
  await job.done;
  expect(rescales).toEqual([3, 0, 1]);
  expect(readJsonLines(join(folder, 'out'))).toEqual(range(600));
});

test('it needs neither records nor a reader, and the same number is no change', async () => {
  const job = await started(build, { threads: 1, [TUNING]: { outputRecords: 2 } });
  const rescales = rescalesOf(job);
  await job.rescale(1);
  await job.rescale(2);
  await job.inputs.input.sendAll(range(10));
  await job.advance(0);
  await job.rescale(3);
  await job.stop();
  expect(rescales).toEqual([2, 3]);
  expect(await resultsOf(job)).toEqual(await withoutRescaling(10));
});

test('a window in clock time that is open fires once afterwards', async () => {
  const job = await started((flow) => {
    const input = flow.input();
    return { input, rows: input.window(tumbling('1m')).aggregate({ n: count() }) };
  });
  await job.inputs.input.send(1);
  await job.rescale(3);
  await job.advance('1h');
  expect(await job.drain('rows')).toEqual([{ start: 0, end: 60_000, n: 1 }]);
});

test('calls that overlap take effect in order', async () => {
  const job = await started(build);
  const [reading, rescales] = [resultsOf(job), rescalesOf(job)];
  await Promise.all([job.inputs.input.sendAll(range(100)), ...[3, 3, 0, 1].map((n) => job.rescale(n))]);
  await job.stop();
  expect(rescales).toEqual([3, 0, 1]);
  expect(await reading).toEqual(await withoutRescaling(100));
});

/** How many turns of the event loop a rescale has had when something else happens: from none to all that it needs. */
const HEAD_STARTS = [0, 10, 35, 70, 140, 300];

describe('at any moment of a rescale', () => {
  async function race(builderFor, interfere) {
    for (const [seed, headStart] of HEAD_STARTS.entries()) {
      const stateDir = seed % 3 === 0 ? newFolder() : undefined;
      const job = await started(builderFor(), { seed, stateDir, threads: seed % 2 ? 0 : 2 });
      await job.inputs.input.sendAll(range(16));
      const rescaling = job.rescale(seed % 4 ? 3 : 0);
      rescaling.catch(() => {});
      await turns(headStart);
      await interfere(job, rescaling);
      if (stateDir) expect(namesIn(stateDir, /^lock/)).toEqual([]);
    }
  }

  test('stop() lets all that was accepted run through', async () => {
    const expected = await withoutRescaling(16);
    await race(
      () => build,
      async (job, rescaling) => {
        await Promise.all([job.stop({ windows: 'emit' }), rescaling]);
        expect(await resultsOf(job)).toEqual(expected);
      },
    );
  });

  test('the end of input ends the job', async () => {
    const expected = await withoutRescaling(17);
    await race(
      () => build,
      async (job, rescaling) => {
        await job.inputs.input.send(16);
        await Promise.all([job.inputs.input.end(), rescaling]);
        expect(await resultsOf(job)).toEqual(expected);
      },
    );
  });

  test('abort() ends the job, and the rescale settles', () =>
    race(
      () => build,
      async (job, rescaling) => {
        await job.abort();
        await rescaling.catch((error) => expect(error.code).toBe('ABORTED'));
        expect(await failureOf(job.done)).toMatchObject({ code: 'ABORTED' });
      },
    ));

  test('a throw that passes costs a restart and nothing else', async () => {
    const expected = await withoutRescaling(20);
    await race(
      () => checking(failsOnce((n) => n === 15 || n === 18)),
      async (job, rescaling) => {
        await Promise.all([job.inputs.input.sendAll([16, 17, 18, 19]), rescaling]);
        await job.stop({ windows: 'emit' });
        expect(await resultsOf(job)).toEqual(expected);
        expect(job.stats().restarts).toBeGreaterThan(0);
      },
    );
  });

  test('a throw that stays fails the job at its record, and the rescale settles', () =>
    race(
      () => checking(failsAt(16)),
      async (job, rescaling) => {
        await job.inputs.input.send(16);
        const error = await failureOf(job.done);
        expect(error).toMatchObject({ code: 'OPERATOR_FAILED', record: 16 });
        await rescaling.catch((same) => expect(same).toBe(error));
      },
    ));
});

test('a function is still called only once, and take still counts for the whole job', async () => {
  let calls = 0;
  const random = seededRandom(1);
  const open = () => {
    calls++;
    return naturals();
  };
  const job = simulated((flow) => ({ out: flow.from(open).take(300) }), {
    [TUNING]: { maxBlockRecords: () => 5 },
  });
  const reading = readAll(job.outputs.out);
  for (const _ of range(8)) await job.rescale(random(4));
  expect(await reading).toEqual(range(300));
  expect(calls).toBe(1);
});

describe('it rejects, and the job goes on as it was,', () => {
  async function expectRefusal(job, threads, expected) {
    await job.inputs.input.send(1);
    expect(await failureOf(job.rescale(threads))).toMatchObject(expected);
    await job.inputs.input.send(2);
    await job.stop();
    expect(job.stats()).toMatchObject({ threads: 0, restarts: 0 });
    expect(await readAll(job.outputs.out)).toEqual([1, 2]);
  }
  const echo = (flow) => {
    const input = flow.input();
    return { input, out: input.map((n) => n) };
  };

  test("if workers can't find the pipeline", async () => {
    await expectRefusal(await startHere(echo), 1, { code: 'CANNOT_LOAD' });
  });

  test('if the builder gives another plan in workers', async () => {
    const job = await differsInWorkers.start(undefined, { threads: 0 });
    await expectRefusal(job, 2, { message: expect.stringMatching(/filter.*in place of.*map/) });
  });

  test("if params can't be copied", async () => {
    const job = await differsInWorkers.start({ callback() {} }, { threads: 0 });
    await expectRefusal(job, 1, { code: 'NOT_CLONEABLE' });
  });

  test.each([-1, 1.5, '2', undefined, { min: 1 }])('if it is given %j', async (threads) => {
    await expectRefusal(await startHere(echo), threads, { code: 'INVALID_OPTION' });
  });
});

test('a job that has ended has nothing to rescale, and one that has failed says so', async () => {
  const stopped = await started(build);
  await stopped.stop();
  await stopped.rescale(3);
  expect(stopped.stats().threads).toBe(2);

  const failed = simulated((flow) => ({ out: flow.from([1]).map(failsAt(1)) }));
  const error = await failureOf(failed.done);
  expect(await failureOf(failed.rescale(3))).toBe(error);
});
