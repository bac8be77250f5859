import { expectTypeOf, test } from 'vitest';
import { pipeline, type Stream } from '../../../src/entry/index.js';

test('results and resources have the types that their promises give', () => {
  pipeline(import.meta.url, (flow) => {
    const tool = flow.resource(
      async () => ({ size: 1 }),
      (value) => expectTypeOf(value).toEqualTypeOf<{ size: number }>(),
    );
    const sizes = flow.from(['a']).mapAsync(
      async (text, { signal }) => {
        expectTypeOf(signal).toEqualTypeOf<AbortSignal>();
        return text.length * tool.value.size;
      },
      { retry: { maxRetries: 2, backoff: { min: '1s' } } },
    );
    expectTypeOf(sizes.throttle(1, '1s')).toEqualTypeOf<Stream<number>>();
    expectTypeOf(sizes.offload((size) => size > 1)).toEqualTypeOf<Stream<boolean>>();
    // @ts-expect-error A timeout is a duration.
    sizes.offload(String, { timeout: 'soon' });
    return { sizes };
  });
});
