import {
  count,
  countWindow,
  globalWindow,
  hopping,
  type KeyedStream,
  type Pane,
  type Stream,
  session,
  trailing,
  tumbling,
} from 'millrace';
import { expectTypeOf, test } from 'vitest';

declare const clicks: Stream<{ page: string }>;
declare const keyed: KeyedStream<string, { page: string }>;
declare const prices: KeyedStream<string, number>;
declare function rowOf<Row>(stream: Stream<Row>): Row;
const n = count();

test('a row has a key, bounds and a pane only if its window gives them', () => {
  type Bounded = { key: string; start: number; end: number; n: number };
  expectTypeOf(rowOf(keyed.window(hopping('1h', '5m')).aggregate({ n }))).toEqualTypeOf<Bounded>();
  expectTypeOf(
    rowOf(keyed.window(session(5), { allowedLateness: 1 }).aggregate({ n })),
  ).toEqualTypeOf<Bounded>();
  expectTypeOf(rowOf(keyed.window(countWindow(5)).aggregate({ n }))).toEqualTypeOf<{
    key: string;
    n: number;
  }>();
  const ticks = clicks.window(globalWindow(), { trigger: { every: { delay: '1s' } } });
  expectTypeOf(rowOf(ticks.aggregate({ n }))).toEqualTypeOf<{ pane: Pane; n: number }>();
  expectTypeOf(rowOf(keyed.window(trailing(5)).late())).toEqualTypeOf<{ page: string }>();
});

test('a join in a window knows which side may be missing', () => {
  const pairs = keyed.join(prices, (click, price, { end }) => ({ click, price, end }), {
    window: tumbling('1mo'),
    type: 'left',
  });
  expectTypeOf(rowOf(pairs)).toEqualTypeOf<{
    click: { page: string };
    price: number | undefined;
    end: number;
  }>();
});

test('options that cannot go together are type errors', () => {
  // @ts-expect-error: a firing is by count or by delay.
  keyed.window(session(5), { trigger: { early: { count: 1, delay: 1 } } });
  // @ts-expect-error: `every` stands alone.
  keyed.window(session(5), { trigger: { every: { count: 1 }, late: { count: 1 } } });
  // @ts-expect-error: a join needs windows that both sides share.
  keyed.join(prices, () => 1, { window: trailing(5) });
});
