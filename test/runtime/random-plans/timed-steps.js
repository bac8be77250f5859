/**
 * The steps that the tick model does not know. Each has a naive model among its own tests, and here
 * a plan that has one must equal its own run on one thread with no faults. All take and give `{ t, v }`.
 */
import * as millrace from 'millrace';
import { keyOf, mix } from './callbacks.js';

const { count, countWindow, globalWindow, hopping, last, max, session, sum, toArray, trailing, tumbling } =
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

const BY_CLOCK = earlyAndLate({ delay: 2 }, { delay: 1 });
const EVERY_MS = () => ({ every: { delay: 1 } });

/** In the calm run a throttle is left out, since it must change nothing. */
const throttled = ({ step, stream, options }) =>
  step.isCalm ? stream.map((record) => record, options) : stream.throttle(1 + (step.salt % 6), 2, options);

/**
 * Which panes a clock trigger gives depends on timing, but what they add up to must be the one row of the same
 * window with no trigger, which is what the calm run has. A throttle makes the clock move between records.
 */
const clocked =
  (windowOf, triggerOf) =>
  ({ step, stream, options }) => {
    const windows = windowOf(step);
    const isSession = windows.kind === 'session';
    // Sessions grow, so only a retraction tells which of their rows no longer hold.
    const mode = isSession && modeOf(step) === 'accumulating' ? 'retracting' : modeOf(step);
    const allowedLateness = windows.kind === 'globalWindow' ? 0 : latenessOf(step);
    const addUp = (field) =>
      mode === 'accumulating'
        ? last((row) => row[field])
        : sum((row) => (row.pane?.retract ? -row[field] : row[field]));
    return throttled({ step, stream })
      .keyBy((record) => keyOf(step, record))
      .window(windows, { allowedLateness, ...(!step.isCalm && { trigger: triggerOf(step), mode }) })
      .aggregate({ n: count(), total: sum(({ v }) => v) }, options)
      .keyBy(({ key, start, end }) => (isSession && mode === 'discarding' ? key : `${key} ${start} ${end}`))
      .window(globalWindow())
      .aggregate({ n: addUp('n'), total: addUp('total') })
      .filter(({ n, total }) => n !== 0 || total !== 0)
      .map(({ key, n, total }) => ({ t: 0, v: [...Buffer.from(key), n, total].reduce(mix) }));
  };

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

/** These go on only as the clock does. */
export const PACED_STEPS = {
  throttle: throttled,
  clockedTumbling: clocked(({ size }) => tumbling(size), BY_CLOCK),
  clockedHopping: clocked(() => hopping(10, 4), BY_CLOCK),
  clockedSession: clocked(({ size }) => session(size), BY_CLOCK),
  everyMsTumbling: clocked(({ size }) => tumbling(size), EVERY_MS),
  everyMsGlobal: clocked(() => globalWindow(), EVERY_MS),
};

export const TIMED_STEPS = {
  ...JOINS,
  ...PACED_STEPS,
  // Berlin was an hour ahead in 1970, so a day ends at the time `size`.
  calendar: windowed(({ size }) => tumbling('1d', { timeZone: 'Europe/Berlin', offset: 3_600_000 + size })),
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
  offload: ({ stream, options }) =>
    stream.offload(({ t, v }) => ({ t, v: mix(v, 5) }), { ...options, concurrency: 2 }),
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
