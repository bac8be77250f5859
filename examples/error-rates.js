// The share of requests that failed, for each hour, from web server logs in the Common or Combined Log Format.
//   node examples/error-rates.js 'logs/access.log.*.gz'
// With no arguments, it makes up the logs of two servers.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { count, inWorker, pipeline, sum, tumbling } from 'millrace';
import { lines } from 'millrace/files';

// 203.0.113.7 - - [01/Mar/2026:12:00:00 +0100] "GET / HTTP/1.1" 200 512
const LINE = /\[(\d\d)\/(\w{3})\/(\d{4}):([\d:]{8}) ([+-]\d{4})\] "(?:[^"\\]|\\.)*" (\d{3})\b/;

function toRequest(line) {
  const match = LINE.exec(line);
  if (!match) throw new Error('this is no line of an access log');
  const [, day, month, year, time, zone, status] = match;
  return { time: new Date(`${day} ${month} ${year} ${time} ${zone}`), status: Number(status) };
}

const errorRates = pipeline(import.meta.url, (flow, { paths }) => ({
  hours: flow
    .from(lines(paths))
    .map(toRequest)
    // A request is logged when it ends, with the time at which it began.
    .eventTime((request) => request.time, { maxDelay: '5m' })
    .window(tumbling('1h'))
    .aggregate({ requests: count(), errors: sum((request) => (request.status >= 500 ? 1 : 0)) }),
}));

/** Six hours of requests, with an outage in the fourth. */
function makeUpLogs() {
  const folder = mkdtempSync(join(tmpdir(), 'error-rates-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  return ['web-1', 'web-2'].map((server) => {
    const log = Array.from({ length: 6 * 3600 }, (_, second) => {
      const time = new Date(second * 1000).toISOString().slice(11, 19);
      const status = second % (time.startsWith('03') ? 8 : 250) === 0 ? 503 : 200;
      return `203.0.113.7 - - [01/Mar/2026:${time} +0000] "GET / HTTP/1.1" ${status} 512\n`;
    });
    const path = join(folder, `${server}.log.gz`);
    writeFileSync(path, gzipSync(log.join('')));
    return path;
  });
}

if (!inWorker) {
  const given = process.argv.slice(2);
  const job = await errorRates.start({ paths: given.length > 0 ? given : makeUpLogs() }, { onError: 'skip' });
  for await (const { start, requests, errors } of job.outputs.hours) {
    const hour = new Date(start).toISOString().slice(0, 16);
    const rate = ((100 * errors) / requests).toFixed(1).padStart(5);
    console.log(`${hour}Z  ${rate}%  ${errors} of ${requests}`);
  }
}
