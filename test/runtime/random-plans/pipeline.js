import { aggregator, count, pipeline, source, sum, toArray, tumbling } from 'millrace';
import { checked, expanded, fromRow, keeps, keyOf, mapped, mix, scanned } from './callbacks.js';
import { ledgerSink } from './ledger.js';
import { derivedTables, TIMED_STEPS } from './timed-steps.js';

/** `faults` says what happens at the n-th call of any callback. `calls` counts them across threads. */
export const randomPlan = pipeline(import.meta.url, (flow, params) => {
  const { plan, faults = {}, calls, ledgers } = params;
  const streams = [];
  const ports = { deadLetters: flow.deadLetters };
  const mayFail = () => {
    const fault = calls && faults[Atomics.add(new Int32Array(calls), 0, 1)];
    if (fault === 'exit') process.exit(1);
    if (fault === 'throw') throw new Error('a passing fault');
  };
  for (const [index, step] of plan.steps.entries()) {
    const options = { ...step.options, name: `step${index}` };
    const inputs = step.inputs.map((input) => streams[input]);
    const watched = (callback) => (record, more) => {
      if (options.onError !== 'skip') mayFail();
      return callback(record, more);
    };
    if (step.from === 'input') ports.input = flow.input({ ...options, capacity: 4 });
    const start = () =>
      ports.input?.map((record) => record) ??
      flow.from(sourceOf(step, plan.records), { ...options, ...resumeOf(step, plan) });
    let stream = step.kind === 'from' ? start() : add(step, inputs, options, watched);
    if (plan.outputs.includes(index)) ports[`out${index}`] = stream;
    if (ledgers?.[`out${index}`]) stream.to(ledgerSink(ledgers[`out${index}`]));
    if (step.kind === 'window') stream = stream.map(fromRow);
    if (step.kind === 'scan') stream = stream.map(({ value }) => value);
    if (plan.tables.includes(index)) {
      ports[`table${index}`] = stream
        .keyBy((record) => keyOf({ keys: 3 }, record))
        .aggregate({ n: count(), hash: hashOf((record) => record) }, { ttl: plan.tableTtls[index] });
    }
    if (plan.hasTimedSteps && plan.tables.includes(index) && step.isTimed)
      Object.assign(ports, derivedTables(stream, `table${index}`));
    streams.push(stream);
  }
  return ports;
});

const hashOf = (check) =>
  aggregator({
    init: () => ({ hash: 0 }),
    add(state, record) {
      state.hash = mix(state.hash, record.v);
      check(record);
    },
    result: ({ hash }) => hash,
  });

const resumeOf = ({ from }, { records }) =>
  from === 'generator' ? { resume: records.length % 2 === 0 ? 'skip' : 'own' } : {};

function sourceOf({ from }, records) {
  if (from === 'array') return records;
  if (from === 'generator')
    return async function* ({ offset }) {
      yield* records.slice(records.length % 2 === 0 ? 0 : offset);
    };
  return source({
    partitions: ['only'],
    *read(_partition, context) {
      for (let start = context.position ?? 0; start < records.length; ) {
        const block = records.slice(start, start + context.blockSize);
        start += block.length;
        yield { records: block, position: start };
      }
    },
  });
}

function add(step, [stream, ...others], options, watched) {
  const call = (callback) => watched((record) => callback(step, record));
  const keyed = () => stream.keyBy((record) => keyOf(step, record));
  const windowed = () => (step.keys ? keyed() : stream).window(tumbling(step.size));
  if (step.kind in TIMED_STEPS) {
    const otherKeyed = others[0]?.keyBy((record) => keyOf(step, record));
    return TIMED_STEPS[step.kind]({ step, stream, keyed: keyed(), otherKeyed, options });
  }
  switch (step.kind) {
    case 'map':
      return stream.map(call(mapped), options);
    case 'filter':
      return stream.filter(call(keeps), options);
    case 'flatMap':
      return stream.flatMap(call(expanded), options);
    case 'tap':
      return stream.tap(call(checked), options);
    case 'take':
      return stream.take(step.count, options);
    case 'merge':
      return stream.merge(...others, options);
    case 'eventTime':
      return stream.eventTime((record) => call(checked)(record).t, { ...options, maxDelay: step.maxDelay });
    case 'scan': {
      const next = watched((state, record) => scanned(step, state, record));
      return keyed().scan(() => ({ t: 0, v: 0 }), next, { ...options, ttl: step.ttl });
    }
    case 'late':
      return windowed().late(options);
    case 'window': {
      const total = step.isCustom ? hashOf(call(checked)) : sum((record) => call(checked)(record).v);
      return windowed().aggregate({ n: count(), total, all: toArray((record) => record.v) }, options);
    }
  }
}
