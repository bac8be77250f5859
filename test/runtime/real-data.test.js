import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { readAll, statsOf, TUNING } from './fixtures/jobs.js';
import { quakes, weather } from './fixtures/worker-pipelines.js';

const dataFile = (name) => fileURLToPath(new URL(`../../../shared/data/${name}`, import.meta.url));
const QUAKES = dataFile('earthquakes/quakes.jsonl');
const WEATHER = dataFile('weather/weather.csv');
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const THREADS = [0, 1, 2, 3];

function naiveQuakes(maxDelayMs) {
  const rows = new Map();
  const late = [];
  let largest = -Infinity;
  for (const line of readFileSync(QUAKES, 'utf8').trim().split('\n')) {
    const quake = JSON.parse(line);
    const watermark = largest - maxDelayMs;
    largest = Math.max(largest, quake.time);
    if (quake.type !== 'earthquake') continue;
    const start = quake.time - (quake.time % DAY_MS);
    const end = start + DAY_MS;
    if (end <= watermark) {
      late.push(quake);
      continue;
    }
    const id = `${end} ${quake.net}`;
    const { n, strongest } = rows.get(id) ?? { n: 0, strongest: -Infinity };
    rows.set(id, { key: quake.net, start, end, n: n + 1, strongest: Math.max(strongest, quake.mag) });
  }
  const daily = [...rows.keys()].sort().map((id) => rows.get(id));
  return { daily, late, lateCount: late.length };
}

async function runQuakes(params, options) {
  const job = await quakes.start({ path: QUAKES, ...params }, options);
  const [daily, late] = await Promise.all([readAll(job.outputs.daily), readAll(job.outputs.late)]);
  return { result: { daily, late, lateCount: statsOf(job, 'daily').late }, stats: job.stats() };
}

describe.skipIf(!existsSync(QUAKES))('the earthquakes in ../shared/data', () => {
  test.each(THREADS)('give the rows and late records of a naive loop on %i threads', async (threads) => {
    const week = await runQuakes({ maxDelay: '7d' }, { threads });
    expect(week.result).toEqual(naiveQuakes(7 * DAY_MS));
    expect(week.result.lateCount).toBe(0);
    const hours = await runQuakes({ maxDelay: '6h' }, { threads });
    expect(hours.result).toEqual(naiveQuakes(6 * HOUR_MS));
    expect(hours.result.lateCount).toBeGreaterThan(0);
  });

  test.each([
    ['process.exit', 1],
    ['process.exit', 3],
    ['an uncaught error', 1],
    ['an uncaught error', 2],
  ])('give the same when a worker dies by %s, of %i', async (by, threads) => {
    const kill = { by, at: 900, calls: new SharedArrayBuffer(4) };
    const tuning = { maxBlockRecords: () => 32, maxEpochBlocks: () => 4 };
    const { result, stats } = await runQuakes({ maxDelay: '6h', kill }, { threads, [TUNING]: tuning });
    expect(result).toEqual(naiveQuakes(6 * HOUR_MS));
    expect(stats.restarts).toBe(1);
    expect(stats.sources).toMatchObject([{ records: 1707, bytesRead: 403_285, bytesTotal: 403_285 }]);
  });
});

describe.skipIf(!existsSync(WEATHER))('the weather in ../shared/data', () => {
  async function run(maxDelay, threads) {
    const job = await weather.start({ path: WEATHER, maxDelay }, { threads });
    const rows = await readAll(job.outputs.daily);
    const counted = rows.reduce((total, { n }) => total + n, 0);
    return { rows: rows.length, counted, late: statsOf(job, 'daily').late };
  }

  test.each(THREADS)('has 1,092 days, or 17,028 late readings, on %i threads', async (threads) => {
    expect(await run('365d', threads)).toEqual({ rows: 1092, counted: 26_115, late: 0 });
    expect(await run('7d', threads)).toMatchObject({ counted: 26_115 - 17_028, late: 17_028 });
  });
});
