/**
 * The program that wrote the directory `format-1`, with every kind of state that this format has.
 * Neither may change: they stand for a user who upgrades.
 */
import { join } from 'node:path';
import * as millrace from 'millrace';
import { csv, jsonl, toCsv, toJsonl } from 'millrace/files';

const { aggregator, count, sum, tumbling } = millrace;

class Wallet {
  cents = 0n;
  seen = new Set();
}
millrace.registerClass(Wallet, 'format-1 Wallet');

const KEYS = ['ada', 'a name that is rather long', '', 7, 0.5, 2n ** 70n, true, null, ['ada', 1]];

/** The first run had the events below `FIRST_RUN`, and the second has all. */
export const FIRST_RUN = 150;
export const events = Array.from({ length: 240 }, (_, n) => ({
  n,
  time: n * 10 - (n % 13 === 5 ? 400 : (n % 4) * 7),
  user: `u${(n * 7) % 41}`,
  amount: (n * 37) % 101,
}));

const everyAggregator = {
  n: count(),
  total: sum((e) => e.amount),
  low: millrace.min((e) => e.amount),
  high: millrace.max((e) => e.amount),
  mean: millrace.avg((e) => e.amount),
  spread: millrace.stddev((e) => e.amount),
  first: millrace.first((e) => e.n),
  last: millrace.last((e) => e.n),
  all: millrace.toArray((e) => e.n),
  top: millrace.topK(2, (e) => e.amount),
  users: millrace.countDistinct((e) => e.user),
  own: aggregator({ init: () => new Map(), add: (map, e) => map.set(e.n % 3, new Date(e.time)) }),
};

function pay(wallet, { amount, user }) {
  wallet.cents += BigInt(amount);
  wallet.seen.add(user);
}

/** `upTo` is how many events the sources that are not files have. */
export const program = millrace.pipeline(import.meta.url, (flow, { folder, upTo, printed }) => {
  const timed = flow
    .from(jsonl(join(folder, 'events.jsonl'), { follow: upTo === FIRST_RUN }))
    .eventTime((e) => e.time, { maxDelay: 30 });
  const windows = timed
    .keyBy((e) => e.user)
    .window(tumbling(1000))
    .aggregate({ n: count(), total: sum((e) => e.amount) });
  windows.to(toJsonl(join(folder, 'windows.jsonl')));
  timed.to(toCsv(join(folder, 'events.csv'), { roll: { bytes: 2000 } }));
  timed.take(200).to(millrace.sink({ write: (records) => printed.push(...records) }));

  const partitioned = millrace.source({
    partitions: [{ rest: 0 }, { rest: 1 }],
    *read({ rest }, { position = { next: 0 } }) {
      const records = events.slice(position.next, upTo).filter(({ n }) => n % 2 === rest);
      yield { records, position: { next: upTo } };
    },
  });
  const total = (stream) => stream.keyBy(() => null).aggregate({ n: count(), total: sum((e) => e.amount) });
  const pushed = flow.input();
  return {
    pushed,
    windows,
    wallets: timed.keyBy((e) => KEYS[e.n % KEYS.length]).scan(() => new Wallet(), pay, { name: 'wallets' }),
    everything: timed.keyBy((e) => KEYS[e.n % KEYS.length]).aggregate(everyAggregator),
    recent: timed.keyBy((e) => e.n).aggregate({ n: count() }, { ttl: 1200 }),
    fromInput: total(pushed),
    fromArray: total(flow.from(events.slice(0, upTo))),
    fromFunction: total(flow.from(() => events.slice(0, upTo), { resume: 'skip' })),
    fromSource: total(flow.from(partitioned)),
    fromGzip: total(flow.from(csv(join(folder, 'amounts.csv.gz'), { columns: { amount: 'number' } }))),
  };
});
