import { expectTypeOf, test } from 'vitest';
import { pipeline } from '../../../src/entry/index.js';

type Reading = { at?: number; upTo?: string };

test('the watermark option is given the record, and must give a time', () => {
  pipeline(import.meta.url, (flow) => {
    const readings = flow.input<Reading>();
    readings.eventTime((reading) => reading.at, {
      idleAfter: '1m',
      watermark(reading) {
        expectTypeOf(reading).toEqualTypeOf<Reading>();
        return reading.upTo;
      },
    });
    // @ts-expect-error A boolean is no time.
    readings.eventTime((reading) => reading.at, { watermark: () => true });
    return { readings };
  });
});
