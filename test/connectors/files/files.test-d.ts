import { expectTypeOf, test } from 'vitest';
import { z } from 'zod';
import type { Source } from '../../../src/core/source.js';
import { csv, jsonl, lines } from '../../../src/entry/files.js';

declare function recordOf<T>(source: Source<T>): T;

test('jsonl gives the output of its schema, or the stated type, or unknown', () => {
  const schema = z.object({ id: z.string().transform(Number) });
  expectTypeOf(recordOf(jsonl('a', { schema }))).toEqualTypeOf<{ id: number }>();
  expectTypeOf(recordOf(jsonl<{ n: 1 }>('a'))).toEqualTypeOf<{ n: 1 }>();
  expectTypeOf(recordOf(jsonl('a'))).toBeUnknown();
  // @ts-expect-error The schema gives another type.
  jsonl<string>('a', { schema });
});

test('csv gives the declared types, and strings for other columns', () => {
  const row = recordOf(csv('a', { columns: { n: 'number', at: 'time', ok: 'boolean', s: 'string' } }));
  expectTypeOf(row.n).toEqualTypeOf<number>();
  expectTypeOf(row.at).toEqualTypeOf<number>();
  expectTypeOf(row.ok).toEqualTypeOf<boolean>();
  expectTypeOf(row.s).toEqualTypeOf<string>();
  expectTypeOf(row.other).toEqualTypeOf<string>();
  expectTypeOf(recordOf(csv('a')).other).toEqualTypeOf<string>();
  // @ts-expect-error There is no such column type.
  csv('a', { columns: { at: 'date' } });
});

test('with missing, declared columns may be null', () => {
  const row = recordOf(csv('a', { columns: { n: 'number' }, missing: ['NA'] }));
  expectTypeOf(row.n).toEqualTypeOf<number | null>();
  expectTypeOf(row.other).toEqualTypeOf<string>();
});

test('lines gives strings', () => {
  expectTypeOf(recordOf(lines(['a', new URL('file:///b')]))).toEqualTypeOf<string>();
});
