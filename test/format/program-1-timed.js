/** The program that wrote `format-1-timed`, with the state of windows, joins, timers and tables. Neither may change. */
import * as millrace from 'millrace';

const {
  count,
  countDistinct,
  countWindow,
  globalWindow,
  hopping,
  max,
  session,
  sum,
  topK,
  trailing,
  tumbling,
} = millrace;

export const FIRST_RUN = 70;
export const events = Array.from({ length: 110 }, (_, n) => ({
  n,
  time: n * 5 - (n % 4) * 6,
  key: `k${(n * 7) % 3}`,
  v: (n * 37) % 101,
}));

const aggregators = { n: count(), total: sum((e) => e.v), best: topK(1, (e) => e.v % 5) };
const panes = {
  trigger: { early: { count: 2 }, late: { count: 1 } },
  mode: 'retracting',
  allowedLateness: 20,
};
const pair = (left, right) => [left?.n, right?.n];

const timers = {
  init: () => ({ seen: 0 }),
  onRecord(state, { n }, context) {
    state.seen++;
    context.timer(`t${n % 2}`, context.time + 40);
    context.clockTimer('never', 8e15);
  },
  onTimer: ({ seen }, name, { key, time }) => [[key, name, time, seen]],
};

export const program = millrace.pipeline(import.meta.url, (flow) => {
  const pushed = flow.input();
  const timed = pushed.eventTime((e) => e.time, { maxDelay: 20 });
  const keyed = timed.keyBy((e) => e.key);
  const odd = timed.filter((e) => e.v % 2).keyBy((e) => e.key);
  const windowed = (windows, options) => keyed.window(windows, options).aggregate(aggregators);
  const latest = timed.keyBy((e) => e.n % 40).latest({ deleteWhen: (e) => e.v % 7 === 0 });
  const rows = latest.map((row) => row.value);
  const groups = rows
    .groupBy((e) => e.key)
    .aggregate({
      n: count(),
      total: sum((e) => e.v / 4),
      high: max((e) => e.v),
      kinds: countDistinct((e) => e.v % 9),
    });
  const floor = flow.from([5]).broadcast(0);
  return {
    pushed,
    hopping: windowed(hopping(50, 20)),
    session: windowed(session(18)),
    trailing: windowed(trailing(40)),
    counted: windowed(countWindow(5, 2)),
    global: windowed(globalWindow()),
    triggered: windowed(tumbling(100), panes),
    triggeredSession: windowed(session(18), panes),
    intervalJoin: keyed.join(odd, pair, { within: 12, type: 'full' }),
    windowJoin: keyed.join(odd, pair, { window: tumbling(30), type: 'left' }),
    asOf: timed.lookup(
      odd.latest(),
      (e) => e.key,
      (e, row) => pair(e, row?.value),
      { asOf: true },
    ),
    process: keyed.process(timers, { ttl: 500 }),
    sorted: keyed.process(timers, { sorted: true }),
    distinct: keyed.distinct((e) => e.v % 10),
    batches: timed.batch(8),
    sampled: timed.sample(2, 100).filter((e) => e.v > floor.value),
    loop: timed
      .map((e) => e.v)
      .iterate((loop) => {
        const fresh = loop.keyBy((v) => v).distinct();
        return { again: fresh.map((v) => v >> 1), done: fresh };
      }),
    groups,
    top: rows.top(3, (e) => e.v),
    joined: rows.join(groups, (e, group) => [e.n, group.n], { on: (e) => e.key }),
    selfJoined: rows.join(latest, (e, row) => e.n + row.value.n),
    copy: rows.changes().toTable((e) => e.n % 40),
  };
});
