/** What the steps of a random plan compute. The pipeline and the model share it. Records are `{ t, v }`. */

/** Depends on the order of its arguments, so records that change places change what follows. */
export const mix = (a, b) => (a * 31 + b * 17 + 7) % 1009;

export const keyOf = ({ keys }, { v }) => `k${v % keys}`;
export const keeps = ({ salt }, { v }) => mix(salt, v) % 4 !== 0;

/** A step that skips bad records finds about one in seven bad. */
export function checked({ options, salt }, record) {
  if (options.onError === 'skip' && mix(record.v, salt) % 7 === 0) throw new Error('poison');
  return record;
}

export const mapped = (step, record) => ({ t: record.t, v: mix(step.salt, checked(step, record).v) });

/** A bad record throws only after it has given its results, which must then be taken back. */
export function* expanded(step, record) {
  for (let n = 0; n < record.v % 4; n++) yield { t: record.t + 4 * n * (-1) ** n, v: mix(record.v, n) };
  checked(step, record);
}

/** Changes the state in place before it may throw. */
export function scanned(step, state, record) {
  state.t = record.t;
  state.v = mix(state.v, record.v);
  checked(step, record);
  return state;
}

export const fromRow = ({ end, n, total, all }) => ({ t: end - 1, v: all.reduce(mix, n + total) });
