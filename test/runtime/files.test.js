import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { jsonl } from 'millrace/files';
import { simulate } from 'millrace/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { failsOnce, failureOf, range, readAll, simulated, statsOf } from './fixtures/jobs.js';
import { events, uncopyable } from './fixtures/worker-pipelines.js';

const folder = mkdtempSync(join(tmpdir(), 'millrace-engine-'));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name, lines) {
  const text = lines.map((line) => (typeof line === 'number' ? `{"t":${line}}\n` : `${line}\n`)).join('');
  writeFileSync(join(folder, name), name.endsWith('.gz') ? gzipSync(text) : text);
  return join(folder, name);
}

describe('a glob', () => {
  file('part-2.jsonl.gz', range(30));
  file('part-1.jsonl', range(30));
  const paths = join(folder, 'part-*');

  test.each([0, 2])(
    'is read in name order, each file with its own watermark, on %i threads',
    async (threads) => {
      const { records, counts } = await events.collect({ paths }, { threads });
      expect(records.map(({ t }) => t)).toEqual([...range(30), ...range(30)]);
      expect(counts.map(({ n }) => n)).toEqual([20, 20, 20]);
    },
  );

  test('of consecutive files has one watermark', async () => {
    const job = simulate(events, { paths, options: { consecutive: true } });
    expect((await job.drain('counts')).map(({ n }) => n)).toEqual([10, 10, 20]);
    expect(statsOf(job, 'counts').late).toBe(20);
  });

  test.each(range(4))(
    'loses and repeats nothing when each of many records fails once (seed %i)',
    async (seed) => {
      file('many-1.jsonl', range(40));
      file('many-2.jsonl.gz', range(80).slice(40));
      const flaky = failsOnce((t) => t % 3 === 0);
      const job = simulated(
        (flow) => ({ out: flow.from(jsonl(join(folder, 'many-*'))).map(({ t }) => flaky(t)) }),
        { seed, threads: seed },
      );
      expect(await readAll(job.outputs.out)).toEqual(range(80));
    },
  );
});

describe.each([0, 2])('bad input on %i threads', (threads) => {
  const broken = file('broken.jsonl', [...range(5000), '{"t":oops}', 5000, '{nor this', 5001]);

  test('the first malformed line fails the job with its file, line and text, and is not tried again', async () => {
    const job = await events.start({ paths: broken }, { threads });
    const error = await failureOf(job.done);
    expect(error).toMatchObject({ code: 'BAD_RECORD', position: { file: broken, line: 5001 } });
    expect(error.message).toContain(`${broken}:5001`);
    expect(error.message).toContain('{"t":oops}');
    expect(job.stats().restarts).toBe(0);
  });

  test('with skip, malformed lines are dead letters and the rest is processed', async () => {
    const { records, deadLetters } = await events.collect({ paths: broken }, { threads, onError: 'skip' });
    expect(records.map(({ t }) => t)).toEqual(range(5002));
    expect(deadLetters).toMatchObject([
      { record: '{"t":oops}', position: { line: 5001 }, error: { code: 'BAD_RECORD' } },
      { record: '{nor this', position: { line: 5003 } },
    ]);
  });

  test('a bad time gives its file, line and text', async () => {
    const paths = file('times.jsonl', [1, '', '{"t":"yesterday"}']);
    const error = await failureOf(events.collect({ paths }, { threads }));
    expect(error.code).toBe('BAD_RECORD');
    expect(error.message).toMatch(/times\.jsonl:3: .*yesterday/);
  });

  test.each(['absent.jsonl', 'absent-*.jsonl'])('%s fails start()', async (name) => {
    const error = await failureOf(events.start({ paths: join(folder, name) }, { threads }));
    expect(error).toMatchObject({ code: 'FILE_NOT_FOUND', message: expect.stringContaining(name) });
  });

  test('a line over the limit is refused by the name of the option', async () => {
    const paths = file('long.jsonl', [1, `"${'x'.repeat(500_000)}"`]);
    const error = await failureOf(events.collect({ paths, options: { maxLineBytes: 1000 } }, { threads }));
    expect(error).toMatchObject({ code: 'LINE_TOO_LONG', message: expect.stringContaining('maxLineBytes') });
  });
});

test("a record that can't cross threads names its operator and field", async () => {
  const error = await failureOf(uncopyable.collect(undefined, { threads: 1 }));
  expect(error).toMatchObject({ code: 'NOT_CLONEABLE', operator: 'wrap', position: { offset: 1 } });
  expect(error.message).toContain('inner.secret');
});
