import { expectTypeOf, test } from 'vitest';
import { sqlAggregate, sqlFunction } from '../../../src/sql/expressions/user-functions.js';

test("a function's types follow from args and returns", () => {
  sqlFunction({
    args: ['bigint', 'text[]', 'timestamp'],
    returns: 'numeric',
    run(...values) {
      expectTypeOf(values).toEqualTypeOf<[bigint, (string | null)[], Date]>();
      return 1;
    },
  });
  sqlFunction({
    args: ['int'],
    returns: 'boolean',
    strict: false,
    run: (n) => expectTypeOf(n).toEqualTypeOf<number | null>(),
  });
  // @ts-expect-error: a string is no integer
  sqlFunction({ args: [], returns: 'int', run: () => 'one' });
});

test("an aggregate's state follows from init", () => {
  sqlAggregate({
    args: ['double'],
    returns: 'double',
    init: () => ({ sum: 0 }),
    add: (state, x) => ({ sum: state.sum + x }),
    result(state) {
      expectTypeOf(state).toEqualTypeOf<{ sum: number }>();
      return state.sum;
    },
  });
});
