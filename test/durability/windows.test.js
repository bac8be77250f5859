import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { count, tumbling } from 'millrace';
import { jsonl } from 'millrace/files';
import { describe, expect, test } from 'vitest';
import { newFolder } from './fixtures/folders.js';
import { collectHere, range, runWith, started } from './fixtures/runs.js';

function windowsOf(times, maxDelay = 5) {
  const windows = times.eventTime((t) => t, { maxDelay }).window(tumbling(10));
  return {
    rows: windows.aggregate({ n: count() }).map(({ start, n }) => `${n} from ${start}`),
    late: windows.late(),
  };
}

const windowed = (flow, maxDelay) => {
  const input = flow.input();
  return { input, ...windowsOf(input, maxDelay) };
};

describe('windows in event time', () => {
  test('stay open across stop(), and give one row each', async () => {
    const stateDir = newFolder();
    expect(await runWith(windowed, [1, 12], { stateDir })).toEqual({ rows: [], late: [] });
    expect(await runWith(windowed, [], { stateDir })).toEqual({ rows: [], late: [] });
    expect(await runWith(windowed, [2, 15], { stateDir })).toEqual({ rows: ['2 from 0'], late: [] });
  });

  test('judge the first record of a run by the watermark of the last', async () => {
    const stateDir = newFolder();
    await runWith(windowed, [1, 24], { stateDir });
    const options = { stateDir, threads: 3, windows: 'emit' };
    expect(await runWith(windowed, [9, 10], options)).toEqual({
      rows: ['1 from 10', '1 from 20'],
      late: [9],
    });
  });

  test("are not emitted again after stop({ windows: 'emit' }), and later records are not late", async () => {
    const options = { stateDir: newFolder(), windows: 'emit' };
    expect(await runWith(windowed, [1, 12], options)).toEqual({ rows: ['1 from 0', '1 from 10'], late: [] });
    expect(await runWith(windowed, [], options)).toEqual({ rows: [], late: [] });
    expect(await runWith(windowed, [31], options)).toEqual({ rows: ['1 from 30'], late: [] });
  });

  test('stay closed when maxDelay is raised', async () => {
    const stateDir = newFolder();
    expect(await runWith(windowed, [1, 25], { stateDir })).toEqual({ rows: ['1 from 0'], late: [] });
    const patient = (flow) => windowed(flow, 100);
    expect(await runWith(patient, [2, 500], { stateDir })).toEqual({ rows: ['1 from 20'], late: [2] });
  });

  test('that the end of input closed get a second row, of only the records that came since', async () => {
    const stateDir = newFolder();
    const run = (times) => collectHere((flow) => windowsOf(flow.from(times)), { stateDir });
    expect(await run([1, 2])).toEqual({ rows: ['2 from 0'], late: [] });
    expect(await run([1, 2, 3])).toEqual({ rows: ['1 from 0'], late: [] });
  });

  test('of windows go on after an end of input, and call no row late', async () => {
    const stateDir = newFolder();
    const build = (times) => (flow) => {
      const rows = flow
        .from(times)
        .eventTime((t) => t)
        .window(tumbling(10))
        .aggregate({ n: count() });
      const hundreds = rows.window(tumbling(100));
      return { out: hundreds.aggregate({ n: count() }), late: hundreds.late() };
    };
    await collectHere(build([1, 11]), { stateDir });
    const out = [{ start: 100, end: 200, n: 2 }];
    expect(await collectHere(build([1, 11, 101, 111]), { stateDir })).toEqual({ out, late: [] });
  });

  test('keep the watermark of each file of a glob, as files come and go', async () => {
    const [stateDir, folder] = [newFolder(), newFolder()];
    const add = (name, ...times) => appendFileSync(join(folder, name), times.map((t) => `${t}\n`).join(''));
    const run = () => collectHere((flow) => windowsOf(flow.from(jsonl(join(folder, '*')))), { stateDir });
    add('b', 900);
    add('c', 500);
    add('d', 100);
    await run();
    rmSync(join(folder, 'b'));
    add('a', 20);
    add('c', 301, 600);
    add('d', 50, 302);
    expect(await run()).toEqual({ rows: ['1 from 20', '1 from 300', '1 from 600'], late: [301, 50] });
  });
});

describe('a window in clock time that is open', () => {
  const perMinute = (flow) => {
    const input = flow.input();
    const keyed = input.keyBy((key) => key);
    return { input, rows: keyed.window(tumbling('1m')).aggregate({ n: count() }) };
  };
  const row = (n) => ({ key: 'a', start: 0, end: 60_000, n });

  test.each(range(4))('at a crash fires once, on time, with no further record (seed %i)', async (seed) => {
    const job = await started(perMinute, { stateDir: newFolder(), seed });
    await job.inputs.input.send('a', { until: 'committed' });
    await job.crash('process');
    await job.advance('59s');
    expect(await job.drain('rows')).toEqual([]);
    await job.advance('1s');
    expect(await job.drain('rows')).toEqual([row(1)]);
    await job.crash('process');
    await job.advance('1h');
    expect(await job.drain('rows')).toEqual([]);
  });

  test('at a stop fires once, as the next run starts, if its time has passed meanwhile', async () => {
    const stateDir = newFolder();
    expect(await runWith(perMinute, ['a', 'a'], { stateDir })).toEqual({ rows: [] });
    const job = await started(perMinute, { stateDir, now: 3_600_000 });
    expect(await job.drain('rows')).toEqual([row(2)]);
    await job.abort();
    expect(await runWith(perMinute, [], { stateDir, now: 7_200_000 })).toEqual({ rows: [] });
  });

  test('takes the records of a run whose clock has been set back', async () => {
    const options = { stateDir: newFolder(), now: 30_000 };
    await runWith(perMinute, ['a'], options);
    expect(await runWith(perMinute, ['a'], { ...options, now: -90_000, windows: 'emit' })).toEqual({
      rows: [row(2)],
    });
  });
});
