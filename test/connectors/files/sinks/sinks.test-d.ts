import { expectTypeOf, test } from 'vitest';
import type { Sink } from '../../../../src/core/sink.js';
import { toCsv, toJsonl } from '../../../../src/entry/files.js';

declare function recordOf<T>(sink: Sink<T>): T;
declare const orders: { to(sink: Sink<{ id: string; note?: string }>): void };
declare const numbers: { to(sink: Sink<number>): void };

test('by themselves, the sinks take any value and any object, and never infer any', () => {
  const [lines, rows, picked] = [toJsonl('a'), toCsv('a'), toCsv('a', { columns: ['id'] })];
  expectTypeOf(recordOf(lines)).toBeUnknown();
  expectTypeOf(recordOf(rows)).toEqualTypeOf<object>();
  expectTypeOf(recordOf(picked)).toEqualTypeOf<object>();
  orders.to(lines);
  orders.to(picked);
});

test('columns must be fields of the stream', () => {
  orders.to(toCsv('a', { columns: ['id', 'note'] }));
  // @ts-expect-error There is no such field.
  orders.to(toCsv('a', { columns: ['amount'] }));
});

test('toCsv takes only objects', () => {
  numbers.to(toJsonl('a', { roll: { every: '1h' } }));
  // @ts-expect-error A number has no fields.
  numbers.to(toCsv('a'));
});
