/** The examples that read files. examples.test.js runs them with no arguments. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { project, ROOT } from '../package/project.js';
import { printed, runNode } from '../package/run-node.js';

const example = (name) => join(ROOT, 'examples', name);
const WEATHER = join(ROOT, '../shared/data/weather/weather.csv');

test('error rates come from gzipped logs that overlap in time, in any zone', async () => {
  const line = (time, status) =>
    `::1 - - [31/Dec/2025:${time}] "GET /\\" 200 HTTP/1.1" ${status} 5 "-" "curl"\n`;
  const { run } = project({
    'a.log.gz': gzipSync(line('10:00:01 +0000', 200) + line('11:30:00 +0000', 500)),
    'b.log.gz': gzipSync(
      line('12:10:00 +0200', 503) + line('12:20:00 +0200', 404) + line('12:19:00 +0200', 200),
    ),
  });
  expect(await run([example('error-rates.js'), '*.log.gz'])).toEqual(
    printed('2025-12-31T10:00Z   25.0%  1 of 4', '2025-12-31T11:00Z  100.0%  1 of 1'),
  );
});

test('a click counts if it comes within ten minutes after its impression', async () => {
  const jsonl = (events) => events.map((event) => JSON.stringify(event)).join('\n');
  const at = (minute) => `2026-03-01T12:${minute}`;
  const { run } = project({
    impressions: jsonl(['a', 'a', 'a', 'b'].map((campaign, id) => ({ id, campaign, time: at(10) }))),
    clicks: jsonl(['09', '20', '21'].map((minute, impression) => ({ impression, time: at(minute) }))),
  });
  expect(await run([example('ad-clicks.js'), 'impressions', 'clicks'])).toEqual(
    printed('a           33.3%  1 of 3', 'b            0.0%  0 of 1'),
  );
});

test('the hottest readings are those that a plain loop finds', async ({ skip }) => {
  skip(!existsSync(WEATHER), '../shared/data is missing');
  const airports = new Map();
  for (const line of readFileSync(WEATHER, 'utf8').trim().split('\n').slice(1)) {
    const [origin, , , , , temp] = line.split(',');
    const [highest, readings] = airports.get(origin) ?? [-Infinity, 0];
    airports.set(origin, [temp === 'NA' ? highest : Math.max(highest, Number(temp)), readings + 1]);
  }
  expect(await runNode([example('hottest-airports.js'), WEATHER])).toEqual(
    printed(...Array.from(airports, ([key, [highest, n]]) => `${key}  ${highest} °F in ${n} readings`)),
  );
});
