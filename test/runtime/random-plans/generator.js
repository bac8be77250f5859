/** Makes a plan, as plain data, and its input from a seed. A step reads earlier steps by their index. */

import { JOINS, TIMED_STEPS } from './timed-steps.js';

/** Plans from this seed on also draw from `TIMED_STEPS`. */
export const FIRST_TIMED_SEED = 100_000;

/** A linear congruential generator, whose high bits are good enough here. */
export function randomFrom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
  return { below, oneIn: (n) => below(n) === 0, pick: (choices) => choices[below(choices.length)] };
}

const KINDS =
  'map filter flatMap tap take merge merge merge eventTime scan scan window window window late'.split(' ');
const MAX_FLAT_MAPS_AND_MERGES = 4;

export function generate(seed, maxRecords = 40) {
  const random = randomFrom(seed);
  const records = Array.from({ length: random.below(maxRecords + 1) }, (_, i) => ({
    t: i * 3 - 20 - (random.oneIn(3) ? random.below(30) : 0),
    v: random.below(1000),
  }));
  const from = random.pick(['array', 'generator', 'source', 'input']);
  const steps = [{ kind: 'from', from, inputs: [], options: optionsFrom(random) }];
  const hasTimedSteps = seed >= FIRST_TIMED_SEED;
  if (!random.oneIn(4) || hasTimedSteps) steps.push(stepOf('eventTime', 0, steps, random));
  for (const length = steps.length + 1 + random.below(7); steps.length < length; ) {
    const input = random.oneIn(3) ? random.below(steps.length) : steps.length - 1;
    const kinds = hasTimedSteps && !random.oneIn(3) ? Object.keys(TIMED_STEPS) : KINDS;
    const step = stepOf(random.pick(kinds), input, steps, random);
    if (step) steps.push(step);
  }
  const isRead = (index) => steps.some(({ inputs }) => inputs.includes(index));
  const outputs = [...steps.keys()].filter((index) => !isRead(index) || random.oneIn(6));
  const tables = [...steps.keys()].filter(() => random.oneIn(6));
  // A merge ends its inputs one by one, so a table after it sees a last watermark that the model does not.
  const mayExpire = (index) => steps[index].isTimed && steps.every(({ kind }) => kind !== 'merge');
  const tableTtls = Object.fromEntries(tables.filter(mayExpire).map((index) => [index, ttlFrom(random)]));
  return { records, steps, outputs, tables, tableTtls, hasTimedSteps };
}

/** Gives `undefined` if a step of this kind can't follow `input`. */
function stepOf(kind, input, steps, random) {
  const { isTimed = false, isKeyed = false } = steps[input];
  const options = optionsFrom(random);
  const step = { kind, inputs: [input], isTimed, isKeyed, options, salt: random.below(1000) };
  if (['map', 'flatMap', 'scan', 'window', 'eventTime'].includes(kind) && random.oneIn(4)) {
    options.onError = 'skip';
  }
  const multiplies = (each) => each.kind === 'merge' || each.kind === 'flatMap';
  if (multiplies(step) && steps.filter(multiplies).length >= MAX_FLAT_MAPS_AND_MERGES) return undefined;
  const keys = random.pick([1, 3, 8]);

  if (kind in TIMED_STEPS) {
    // Joins multiply records, so they read only streams that no step has multiplied.
    const plain = [...steps.keys()].filter((index) => steps[index].isTimed && !steps[index].isKeyed);
    if (!isTimed || (kind in JOINS && (isKeyed || plain.length === 0))) return undefined;
    const inputs = kind in JOINS ? [input, random.pick(plain)] : [input];
    return { ...step, inputs, isKeyed: true, keys, size: random.pick([1, 7, 10, 50]) };
  }
  switch (kind) {
    case 'take':
      return { ...step, count: random.below(30) };
    case 'eventTime':
      return isKeyed ? undefined : { ...step, isTimed: true, maxDelay: random.pick([0, 5, 20, 1000]) };
    case 'merge': {
      // Clock time is outside the promise of one answer, so it is never mixed with event time.
      const alike = [...steps.keys()].filter((index) => !!steps[index].isTimed === isTimed);
      const inputs = [input, random.pick(alike), ...(random.oneIn(4) ? [random.pick(alike)] : [])];
      return { ...step, inputs, isKeyed: inputs.some((index) => steps[index].isKeyed) };
    }
    case 'scan':
      return { ...step, isKeyed: true, keys, ttl: isTimed ? ttlFrom(random) : undefined };
    case 'window':
    case 'late': {
      const window = { size: random.pick([1, 7, 10, 50]), keys: random.oneIn(5) ? 0 : keys };
      return isTimed ? { ...step, ...window, isKeyed: true, isCustom: random.oneIn(3) } : undefined;
    }
    default:
      return step;
  }
}

const ttlFrom = (random) => random.pick([undefined, 1, 8, 25, 70]);

function optionsFrom(random) {
  const options = {};
  if (random.oneIn(6)) options.parallelism = 1;
  if (random.oneIn(3)) options.mailbox = random.pick([{ capacity: 1 }, { bytes: 64 }, { capacity: 3 }]);
  return options;
}

/** The params that make callbacks fail in these ways, each at one of their first `calls` calls. */
export function faultsFrom(random, kinds, calls) {
  const faults = Object.fromEntries(kinds.map((kind) => [random.below(calls), kind]));
  return { faults, calls: new SharedArrayBuffer(4) };
}
