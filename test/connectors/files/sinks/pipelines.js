import { pipeline } from 'millrace';
import { jsonl, toCsv, toJsonl } from 'millrace/files';

export const copying = pipeline(import.meta.url, (flow, { from, folder }) => {
  const rows = flow
    .from(jsonl(from))
    .eventTime((row) => row.at)
    .map((row) => ({ ...row, share: 1 / row.n }));
  rows.to(toCsv(`${folder}/rows.csv`, { roll: { every: '1h', bytes: 50_000 } }), { name: 'rows' });
  flow.deadLetters
    .map(({ position, error }) => [position.line, error.code])
    .to(toJsonl(`${folder}/bad.jsonl`));
});

export const logging = pipeline(import.meta.url, (flow, { path }) => {
  const events = flow.input();
  events.to(toJsonl(path));
  return { events };
});
