/** RisingWave's end-to-end tests of streaming SQL. With SQL_CONFORMANCE_THREADS=1 all of them also run on worker threads. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { database } from 'millrace/sql';
import { describe, expect, test } from 'vitest';
import { messageOf } from '../../../src/core/errors.js';
import type { Session } from '../../../src/sql/database/session-contract.js';
import { openSession } from '../open-session.js';
import { comparable, lineOf } from './compare.js';
import { KNOWN_DIFFERENCES } from './known-differences.js';
import { type Entry, readScript } from './script.js';

const ROOT = fileURLToPath(new URL('../../../../shared/data/sql-conformance', import.meta.url));
const LIST = join(ROOT, 'entry-points.txt');

async function linesOf(session: Session, sql: string): Promise<string[]> {
  let lines: string[] = [];
  for (const parsed of session.parse(sql)) {
    const { rows, columns = [] } = await session.execute(parsed, []);
    lines = rows.map((row) => lineOf(row, columns));
  }
  return lines;
}

/** What went wrong, if anything did. A write shows at once, so no query is tried again. */
async function faultOf(session: Session, entry: Entry): Promise<string | undefined> {
  const mustFail = entry.kind === 'statement' && entry.fails;
  let lines: string[];
  try {
    lines = await linesOf(session, entry.sql);
  } catch (error) {
    const isRefusal = (error as { code?: string }).code === 'SQL';
    return mustFail && isRefusal ? undefined : messageOf(error);
  }
  if (entry.kind === 'statement') return mustFail ? 'it did not fail' : undefined;
  const [got, expected] = [lines, entry.expected].map((each) => comparable(each, entry.sortsRows).join('\n'));
  return got === expected ? undefined : `expected:\n${expected}\ngot:\n${got}`;
}

async function run(entries: readonly Entry[], threads: number): Promise<string[]> {
  const db = await database({ threads });
  // Nexmark's q102 divides 0 by 0 while there are no bids, which is worth no warning here.
  db.on('dead-letter', () => {});
  const surprises: string[] = [];
  try {
    const session = openSession(db);
    for (const entry of entries) {
      const fault = await faultOf(session, entry);
      const isKnown = entry.place in KNOWN_DIFFERENCES;
      if (fault && !isKnown) surprises.push(`${entry.place}\n${entry.sql}\n${fault}`);
      if (!fault && isKnown) surprises.push(`${entry.place} passes, but is listed as a known difference`);
    }
  } finally {
    await db.close();
  }
  return surprises;
}

describe.skipIf(!existsSync(LIST))('the scripts in ../shared/data/sql-conformance', () => {
  const paths = existsSync(LIST) ? readFileSync(LIST, 'utf8').trim().split('\n') : [];
  const scripts = paths.map((path) => ({ path, entries: readScript(ROOT, path) }));
  const queriesOf = (entries: readonly Entry[]): Entry[] => entries.filter(({ kind }) => kind === 'query');

  test('hold 284 queries, among which are all the known differences, and none of those is of Nexmark', () => {
    const places = scripts.flatMap(({ entries }) => queriesOf(entries).map(({ place }) => place));
    const known = Object.keys(KNOWN_DIFFERENCES);
    expect(places).toHaveLength(284);
    expect(known.filter((place) => !places.includes(place) || place.includes('nexmark'))).toEqual([]);
  });

  for (const { path, entries } of scripts) {
    const queries = queriesOf(entries);
    const passing = queries.filter(({ place }) => !(place in KNOWN_DIFFERENCES)).length;
    const usesWorkers = path.includes('nexmark') || Boolean(process.env.SQL_CONFORMANCE_THREADS);
    for (const threads of usesWorkers ? [0, 2] : [0]) {
      test(`${path} passes ${passing} of its ${queries.length} queries on ${threads} threads`, async () => {
        const surprises = await run(entries, threads);
        expect(surprises.length, surprises.join('\n\n')).toBe(0);
      });
    }
  }
});
