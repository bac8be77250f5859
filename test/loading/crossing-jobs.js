import { last, pipeline, registerClass } from 'millrace';

export class Money {
  constructor(cents) {
    this.cents = cents;
  }
}
registerClass(Money);

class Unregistered {}

class QuotaError extends Error {
  name = 'QuotaError';
  code = 'E_QUOTA';
}

export const oddRecord = () => ({
  buffer: Buffer.from('abc'),
  date: new Date(86_400_000),
  map: new Map([[1n, new Set(['a'])]]),
  bigint: 2n ** 70n,
  missing: undefined,
  nan: Number.NaN,
  negativeZero: -0,
  surrogate: 'a\ud800b',
  money: new Money(5),
  ...JSON.parse('{"__proto__": "own"}'),
});

/** Odd records that are born on the calling thread, in params and in a worker, and that change threads. */
export const odd = pipeline(import.meta.url, (flow, { length, record }) => {
  const given = flow.from(Array.from({ length }, oddRecord));
  return {
    given: given.map((each) => each),
    made: given.map(oddRecord),
    fromParams: given.map(() => record),
    kept: given.keyBy((each) => each.surrogate).aggregate({ record: last() }),
  };
});

export const unregistered = pipeline(import.meta.url, (flow) => ({
  out: flow.from([1]).map(() => ({ order: { price: new Unregistered() } }), { name: 'price' }),
}));

function chargeCard() {
  throw Object.assign(new QuotaError('over quota', { cause: new RangeError('too much') }), { limit: 10n });
}

export const throwing = pipeline(import.meta.url, (flow) => ({ out: flow.from([1]).map(chargeCard) }));
