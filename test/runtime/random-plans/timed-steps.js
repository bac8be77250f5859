/**
 * The steps that the tick model does not know. Each has a naive model among its own tests, and here
 * a plan that has one must equal its own run on one thread with no faults. All take and give `{ t, v }`.
 */
import * as millrace from 'millrace';
import { keyOf, mix } from './callbacks.js';

const { count, countWindow, globalWindow, hopping, max, session, sum, toArray, trailing, tumbling } =
  millrace;

const aggregators = () => ({ n: count(), total: sum(({ v }) => v), all: toArray(({ v }) => v) });

function fromRow({ start, n, total, all, pane }) {
  const v = all.reduce(mix, n + total + (pane ? pane.index + pane.timing.length + Number(pane.retract) : 0));
  return { t: Number.isFinite(start) ? start : 0, v };
}

const fromPair = (left, right) => ({ t: (left ?? right).t, v: mix(left?.v ?? 1, right?.v ?? 2) });
const typeOf = ({ salt }) => ['inner', 'left', 'right', 'full'][salt % 4];
const modeOf = ({ salt }) => ['accumulating', 'discarding', 'retracting'][salt % 3];
const latenessOf = ({ salt }) => [0, 0, 4, 30, 9][salt % 5];

/** Only a window that stays open after its end may have a `late` firing. */
const earlyAndLate = (early, late) => (step) => (latenessOf(step) > 0 ? { early, late } : { early });
const BY_COUNT = earlyAndLate({ count: 2 }, { count: 1 });

const windowed =
  (windowOf, optionsOf = (step) => ({ allowedLateness: latenessOf(step) })) =>
  ({ step, stream, keyed, options }) =>
    (step.salt % 7 ? keyed : stream)
      .window(windowOf(step), optionsOf(step))
      .aggregate(aggregators(), options)
      .map(fromRow);

const triggered = (windowOf, triggerOf) =>
  windowed(windowOf, (step) => ({
    trigger: triggerOf(step),
    mode: modeOf(step),
    allowedLateness: latenessOf(step),
  }));

const joined =
  (optionsOf) =>
  ({ step, keyed, otherKeyed, options }) =>
    keyed.join(otherKeyed, fromPair, {
      ...options,
      ...optionsOf(step),
      type: typeOf(step),
      allowedLateness: latenessOf(step),
    });

const timers = {
  init: () => ({ v: 0 }),
  *onRecord(state, { t, v }, context) {
    state.v = mix(state.v, v);
    context.timer(`${v % 2}`, context.time + (v % 40));
    if (v % 3 === 0) yield { t, v: state.v };
  },
  *onTimer(state, name, context) {
    yield { t: context.time, v: mix(state.v, Number(name)) };
    if (state.v % 2) context.clear();
  },
};

/** These read two streams. */
export const JOINS = {
  intervalJoin: joined(({ size }) => ({ within: { before: size % 5, after: 4 } })),
  tumblingJoin: joined(({ size }) => ({ window: tumbling(size % 9 || 1) })),
  hoppingJoin: joined(() => ({ window: hopping(7, 4) })),
  sessionJoin: joined(() => ({ window: session(3) })),
  lookupAsOf: ({ step, stream, otherKeyed, options }) => {
    const table = otherKeyed.latest({ deleteWhen: ({ v }) => v % 5 === 0 });
    const combine = (record, row) => fromPair(record, row?.value);
    return stream.lookup(table, (record) => keyOf(step, record), combine, { ...options, asOf: true });
  },
};

export const TIMED_STEPS = {
  ...JOINS,
  offsetTumbling: windowed(({ size }) => tumbling(size + 3, { offset: 2 })),
  hopping: windowed(({ size }) => hopping(size + 4, 3)),
  session: windowed(({ size }) => session(size)),
  trailing: windowed(({ size }) => trailing(size)),
  countWindow: windowed(
    ({ salt }) => countWindow(3, 1 + (salt % 3)),
    () => ({}),
  ),
  globalWindow: windowed(
    () => globalWindow(),
    () => ({}),
  ),
  triggeredTumbling: triggered(({ size }) => tumbling(size), BY_COUNT),
  triggeredHopping: triggered(() => hopping(10, 4), BY_COUNT),
  triggeredSession: triggered(({ size }) => session(size), BY_COUNT),
  everyThird: windowed(
    () => globalWindow(),
    (step) => ({ trigger: { every: { count: 3 } }, mode: modeOf(step) }),
  ),
  process: ({ step, keyed, options }) =>
    keyed.process(timers, { ...options, ttl: step.salt % 2 ? 25 : undefined }),
  sorted: ({ step, keyed, options }) =>
    keyed.process(timers, { ...options, sorted: true, allowedLateness: latenessOf(step) }),
  distinct: ({ keyed, options }) => keyed.distinct(({ v }) => v % 4, { ...options, ttl: 40 }),
  batch: ({ stream, options }) =>
    stream.batch(3, options).map((all) => ({ t: all[0].t, v: all.map(({ v }) => v).reduce(mix, 0) })),
  sample: ({ stream, options }) => stream.sample(2, 10, options),
  mapAsync: ({ stream, options }) =>
    stream.mapAsync(async ({ t, v }) => ({ t, v: mix(v, 3) }), { ...options, concurrency: 3 }),
  iterate: ({ stream, options }) =>
    stream.iterate((loop) => {
      const fresh = loop.keyBy(({ v }) => v % 50).distinct();
      return { again: fresh.filter(({ v }) => v % 3).map(({ t, v }) => ({ t, v: mix(v, 1) })), done: fresh };
    }, options),
};

/** Tables made from tables, as views. */
export function derivedTables(stream, name) {
  const latest = stream.keyBy(({ v }) => v % 7).latest({ deleteWhen: ({ v }) => v % 5 === 0 });
  const groups = latest
    .groupBy(({ value }) => value.v % 3)
    .aggregate({ n: count(), top: max(({ value }) => value.v) });
  const pairs = latest.join(groups, (row, group) => ({ v: row?.value.v, n: group?.n }), {
    on: ({ key }) => key % 4,
    type: 'full',
  });
  return {
    [`${name}groups`]: groups,
    [`${name}pairs`]: pairs,
    [`${name}best`]: latest.top(2, ({ value }) => value.v),
  };
}
