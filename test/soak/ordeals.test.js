// `npm run soak` runs many more. To run one seed: node test/soak/seeds.js 17 1
import { expect, test } from 'vitest';
import { FIRST_TIMED_SEED } from '../runtime/random-plans/generator.js';
import { ordeal } from './ordeal.js';

test.each([0, 40, 80, 120, FIRST_TIMED_SEED, FIRST_TIMED_SEED + 40])(
  'forty random plans from seed %i equal the model, through power cuts, rescales and restarts',
  async (first) => {
    const events = [];
    for (let seed = first; seed < first + 40; seed++) events.push(...(await ordeal(seed)));
    expect(events).toEqual(expect.arrayContaining(['process', 'rescale', 'thread', 'stop', 'abort']));
  },
);

test('the same seed gives the same ordeal', async () => {
  for (let seed = 500; seed < 508; seed++) expect(await ordeal(seed)).toEqual(await ordeal(seed));
});
