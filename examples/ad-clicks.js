// For each campaign, the clicks that came within ten minutes of their impression.
//   node examples/ad-clicks.js impressions.jsonl clicks.jsonl
// An impression is { id, campaign, time }, and a click { impression, time }. With no arguments, it makes some up.
// The files are read level in time, so the join keeps only a short stretch of them, however large they are.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { count, inWorker, pipeline } from 'millrace';
import { jsonl } from 'millrace/files';

const adClicks = pipeline(import.meta.url, (flow, { paths }) => {
  const [impressions, clicks] = paths.map((path) =>
    flow.from(jsonl(path)).eventTime((event) => event.time, { maxDelay: '1m' }),
  );
  const clicked = impressions
    .keyBy((impression) => impression.id)
    .join(
      clicks.keyBy((click) => click.impression),
      (impression) => impression,
      { within: { after: '10m' } },
    );
  const perCampaign = (stream) => stream.keyBy((impression) => impression.campaign).aggregate({ n: count() });
  return { shown: perCampaign(impressions), clicked: perCampaign(clicked) };
});

/** An impression each second. Some are clicked soon, and some too late to count. */
function makeUpEvents() {
  const folder = mkdtempSync(join(tmpdir(), 'ad-clicks-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const impressions = Array.from({ length: 6000 }, (_, id) => ({
    id,
    campaign: ['boots', 'coffee', 'coffee', 'tents'][id % 4],
    time: Date.UTC(2026, 2, 1) + id * 1000,
  }));
  const clicks = impressions
    .filter(({ id }) => id % 23 === 0 || id % 20 === 0)
    .map(({ id, time }) => ({ impression: id, time: time + (id % 13) * 60_000 }))
    .sort((a, b) => a.time - b.time);
  return Object.entries({ impressions, clicks }).map(([name, events]) => {
    const path = join(folder, `${name}.jsonl`);
    writeFileSync(path, events.map((event) => `${JSON.stringify(event)}\n`).join(''));
    return path;
  });
}

if (!inWorker) {
  const given = process.argv.slice(2);
  if (given.length !== 0 && given.length !== 2) {
    console.error('usage: node examples/ad-clicks.js [IMPRESSIONS CLICKS]');
    process.exit(2);
  }
  const { shown, clicked } = await adClicks.collect({ paths: given.length > 0 ? given : makeUpEvents() });
  const clicksOf = new Map(clicked.map(({ key, n }) => [key, n]));
  for (const { key, n } of shown) {
    const clicks = clicksOf.get(key) ?? 0;
    const rate = ((100 * clicks) / n).toFixed(1).padStart(5);
    console.log(`${String(key).padEnd(10)} ${rate}%  ${clicks} of ${n}`);
  }
}
