import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { perThread } from '../../../../src/core/per-thread.js';
import { toCsv, toJsonl } from '../../../../src/entry/files.js';
import { run, start } from './driver.js';
import { disk, FOLDER } from './memory-disk.js';

vi.mock('node:fs/promises', async () => (await import('./memory-disk.js')).disk.api);

const settings = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 200) };

const often = (weight, arbitrary) => ({ weight, arbitrary });
const aText = fc.oneof(
  often(20, fc.constantFrom('', 'plain', 'é😀', 'two\nlines', 'a "quote"\n')),
  // Too much for a handle, and for the buffer.
  often(3, fc.constant(17_000)),
  often(3, fc.constantFrom(5000, 5000, 5000, 270_000)),
);
const aJob = fc.record({
  seed: fc.integer({ min: 1, max: 2 ** 30 }),
  kind: fc.constantFrom('jsonl', 'csv', 'csv with columns'),
  roll: fc.constantFrom(
    undefined,
    { bytes: 70 },
    { bytes: 40_000 },
    { every: '1s' },
    { bytes: 70, every: '2s' },
  ),
  overwrite: fc.boolean(),
  rows: fc.array(fc.tuple(aText, fc.integer({ min: -1500, max: 1500 })), { maxLength: 14, size: 'max' }),
  failures: fc.array(fc.tuple(fc.nat(70), fc.constantFrom('kill', 'power', 'power', 'full')), {
    maxLength: 10,
    size: 'max',
  }),
});

function recordsOf({ rows }) {
  return rows.map(([text, jitter], id) => ({
    id,
    at: 400 * id + jitter,
    text: typeof text === 'number' ? `${id}x`.repeat(text / 2) : text,
  }));
}

function sinkOf({ kind, roll, overwrite }) {
  if (kind === 'jsonl') return toJsonl(`${FOLDER}/a.txt`, { roll, overwrite });
  return toCsv(`${FOLDER}/a.txt`, { roll, overwrite, columns: kind === 'csv' ? undefined : ['id', 'text'] });
}

function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return Math.floor(state / 7) % below;
  };
}

const visible = () => Object.entries(disk.files()).filter(([name]) => !name.startsWith('.'));
const isOld = (text) => text === 'old';

async function cleanRun(job, records) {
  disk.reset(() => 0);
  await run(sinkOf(job), [records]);
  return disk.files();
}

/** Runs the job to its end through all its failures. `stored` is the job's last commit. */
async function runFailing(job, stored, delivery, step) {
  const records = recordsOf(job);
  for (const [calls, failure] of [...job.failures, [Infinity]]) {
    disk.failAfter(calls, failure === 'full' ? 'ENOSPC' : 'DEAD');
    let opened;
    try {
      opened = await start(sinkOf(job), { handle: stored.handle, delivery });
      while (stored.count < records.length || !stored.handle) await step(opened, records);
      await opened.close();
    } catch (error) {
      if (!['DEAD', 'ENOSPC'].includes(error.cause?.code)) throw error;
      expect(error.code).toBe(failure === 'full' ? 'DISK_FULL' : 'STORAGE_FAILED');
      if (failure === 'full') await opened?.fail();
    }
    if (!disk.isDead) expect(disk.openFiles).toBe(0);
    disk.restart({ powerLoss: failure === 'power' });
    perThread('fileSinks', () => new Set()).clear();
  }
}

async function prepareDisk(job) {
  const clean = await cleanRun(job, recordsOf(job));
  const longer = await cleanRun(job, [...recordsOf(job), { id: 99, at: 99_000, text: 'x'.repeat(41_000) }]);
  const old = job.overwrite ? Object.fromEntries(Object.keys(longer).map((name) => [name, 'old'])) : {};
  disk.reset(seeded(job.seed), old);
  return { clean, old };
}

test('after any crashes the files are those of a clean run, and never show more than was committed', async () => {
  const property = fc.asyncProperty(aJob, async (job) => {
    const prefixes = [];
    for (let count = 0; count <= job.rows.length; count++) {
      prefixes.push(await cleanRun(job, recordsOf(job).slice(0, count)));
    }
    const { clean, old } = await prepareDisk(job);
    const stored = { count: 0, handle: undefined };
    const faults = [];
    disk.afterChange = () => {
      for (const [name, { bytes }] of disk.names) {
        if (name.startsWith('.') || (name in old && bytes.length === 3 && isOld(String(bytes)))) continue;
        const committed = stored.handle && (prefixes[stored.count][name] ?? prefixes[0][name]);
        if (committed === undefined || bytes.length > Buffer.byteLength(committed)) faults.push(name);
      }
      if (!stored.handle && Object.keys(old).some((name) => !disk.names.has(name))) faults.push('old file');
    };

    await runFailing(job, stored, 'exactly-once', async (opened, records) => {
      let { count } = stored;
      for (let writes = disk.random(3); writes > 0; writes--) {
        const batch = records.slice(count, count + 1 + disk.random(3));
        await opened.write(batch);
        count += batch.length;
      }
      if (disk.random(8) === 0) return opened.abort();
      const handle = await opened.prepare();
      if (disk.random(8) === 0) return opened.abort();
      Object.assign(stored, { count, handle });
      await opened.commit(handle);
      if (disk.random(8) === 0) await opened.commit(handle);
    });

    expect(faults).toEqual([]);
    expect(disk.files()).toEqual(clean);
    disk.restart({ powerLoss: true });
    expect(Object.fromEntries(visible())).toEqual(clean);
  });
  await fc.assert(property, settings);
});

test('with at-least-once, any crashes leave every record whole, at least once, under one header', async () => {
  const property = fc.asyncProperty(aJob, async (job) => {
    const header = { jsonl: '', csv: 'id,at,text\n', 'csv with columns': 'id,text\n' }[job.kind];
    const lines = [];
    for (const record of recordsOf(job)) {
      lines.push(Object.values(await cleanRun(job, [record]))[0].slice(header.length));
    }
    await prepareDisk(job);
    const stored = { count: 0, handle: undefined };
    const sent = new WeakMap();

    await runFailing(job, stored, 'at-least-once', async (opened, records) => {
      const from = sent.get(opened) ?? stored.count;
      const batch = records.slice(from, from + disk.random(3));
      const handle = await opened.epoch(batch);
      sent.set(opened, from + batch.length);
      if (disk.random(4) === 0) Object.assign(stored, { count: from + batch.length, handle });
    });

    expect(Object.keys(disk.files()).filter((name) => name.startsWith('.'))).toEqual([]);
    const seen = new Set();
    for (const [, text] of lines.length > 0 ? visible().sort() : []) {
      expect(text.startsWith(header)).toBe(true);
      for (let at = header.length; at < text.length; ) {
        const id = lines.findIndex((line) => text.startsWith(line, at));
        expect(id).not.toBe(-1);
        seen.add(id);
        at += lines[id].length;
      }
    }
    expect([...seen]).toEqual(lines.map((_, id) => id));
  });
  await fc.assert(property, settings);
});

test('a small epoch costs one look, one write and one sync, and a large one keeps its handle small', async () => {
  disk.reset(() => 0);
  const opened = await start(toJsonl(`${FOLDER}/a.jsonl`));
  await opened.epoch([1]);
  await opened.epoch([2]);
  disk.calls = [];
  await opened.epoch([3]);
  expect(disk.calls).toEqual(['lstat', 'write', 'datasync']);

  await opened.write(Array(1000).fill('x'.repeat(1000)));
  const staged = Object.entries(disk.files()).find(([name]) => name.endsWith('.staged'));
  expect(staged[1].length).toBeGreaterThan(700_000);
  expect(JSON.stringify(await opened.prepare()).length).toBeLessThan(200);
  await opened.close();
});
