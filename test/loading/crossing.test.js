import { deepStrictEqual } from 'node:assert';
import { MillraceError } from 'millrace';
import { expect, test } from 'vitest';
import { odd, oddRecord, throwing, unregistered } from './crossing-jobs.js';

test.for([0, 2])('odd values and registered classes arrive equal with threads: %i', async (threads) => {
  // Enough records for blocks to grow from one record to many.
  const length = 200;
  const { given, made, fromParams, kept } = await odd.collect({ length, record: oddRecord() }, { threads });
  const records = [...given, ...made, ...fromParams, ...kept.map((row) => row.record)];
  expect(records).toHaveLength(3 * length + 1);
  expect(kept[0].key).toBe(oddRecord().surrogate);
  for (const record of records) deepStrictEqual(record, oddRecord());
});

test('an instance of a class that is not registered is an error that names operator and field', async () => {
  await expect(unregistered.collect(undefined, { threads: 1 })).rejects.toMatchObject({
    code: 'NOT_CLONEABLE',
    operator: 'price',
    message: expect.stringMatching(/"order\.price".*registerClass\(Unregistered\)/),
  });
});

test.for([0, 2])(
  'an error keeps its name, code, cause, fields and stack with threads: %i',
  async (threads) => {
    const error = await throwing.collect(undefined, { threads, onError: 'fail' }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(MillraceError);
    expect(error.cause).toMatchObject({
      name: 'QuotaError',
      code: 'E_QUOTA',
      message: 'over quota',
      limit: 10n,
    });
    expect(error.cause.cause).toStrictEqual(new RangeError('too much'));
    expect(error.cause.stack).toMatch(/at chargeCard .*crossing-jobs\.js/);
  },
);
