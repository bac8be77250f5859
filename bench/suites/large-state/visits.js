// The records of the suites on large state: visits to accounts, numbered from 0. Each pass of `keys`
// visits comes to every account once, in a scattered order of its own. So a visit knows what its
// account has paid before, and state can be checked with no second copy of it.

/** Stepping by a prime that doesn't divide `keys` reaches every account before any comes again. */
const STRIDES = [15_485_863, 32_452_843, 49_979_687, 86_028_121];

/** The visits from number `from` up to `to`. */
export function* visitsIn({ from, to }, keys) {
  for (let number = from; number < to; number++) {
    const pass = Math.floor(number / keys);
    const account = ((number % keys) * STRIDES[pass % STRIDES.length]) % keys;
    // Were all totals equal, a commit would store one of them for a whole chunk.
    const fee = 1 + (account % 997);
    yield { account: `account-${account}`, fee, paid: pass * fee };
  }
}
