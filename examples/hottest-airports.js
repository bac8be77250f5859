// The highest temperature at each airport, from hourly readings.
//   node examples/hottest-airports.js weather.csv
// The file needs the columns `origin` and `temp`, as in nycflights13. With no arguments, it makes up a year.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { count, inWorker, max, pipeline } from 'millrace';
import { csv } from 'millrace/files';

const hottest = pipeline(import.meta.url, (flow, { paths }) => ({
  airports: flow
    .from(csv(paths, { columns: { origin: 'string', temp: 'number' }, missing: ['NA'] }))
    .keyBy((reading) => reading.origin)
    .aggregate({ highest: max((reading) => reading.temp), readings: count() }),
}));

function makeUpWeather() {
  const folder = mkdtempSync(join(tmpdir(), 'hottest-airports-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const wave = (hour, period) => -Math.cos((2 * Math.PI * hour) / period);
  const rows = Object.entries({ EWR: 58, JFK: 55, LGA: 57 }).flatMap(([origin, mean]) =>
    Array.from({ length: 8760 }, (_, hour) => {
      const temp = mean + 28 * wave(hour, 8760) + 9 * wave(hour, 24);
      return `${origin},${hour % 1000 === 0 ? 'NA' : temp.toFixed(1)}\n`;
    }),
  );
  const path = join(folder, 'weather.csv');
  writeFileSync(path, `origin,temp\n${rows.join('')}`);
  return path;
}

if (!inWorker) {
  const given = process.argv.slice(2);
  const { airports } = await hottest.collect({ paths: given.length > 0 ? given : makeUpWeather() });
  for (const { key, highest, readings } of airports)
    console.log(`${key}  ${highest} °F in ${readings} readings`);
}
