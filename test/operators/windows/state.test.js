/** These run the source, not the build, in order to look into the stores. */
import { expect, test, vi } from 'vitest';
import {
  count,
  countWindow,
  globalWindow,
  hopping,
  pipeline,
  session,
  trailing,
  tumbling,
} from '../../../src/entry/index.js';
import { simulate } from '../../../src/entry/testing.js';
import { HeapStore } from '../../../src/state/heap-store.js';
import { dice, recordsFrom } from './trial.js';

const panes = { allowedLateness: 5, trigger: { every: { delay: '1h' } }, mode: 'retracting' };
const rowsIn = (windows, options) => (keyed) => keyed.window(windows, options).aggregate({ n: count() });
const pairsIn = (window) => (keyed) => keyed.join(keyed, () => 0, { window });

test.each([
  ['hopping', 'the watermark', rowsIn(hopping(30, 4))],
  ['session', 'the watermark', rowsIn(session(3))],
  ['trailing', 'the watermark', rowsIn(trailing(30))],
  ['tumbling with a trigger', 'the watermark', rowsIn(tumbling(5), panes)],
  ['session with a trigger', 'the watermark', rowsIn(session(3), panes)],
  ['a hopping join', 'the watermark', pairsIn(hopping(7, 3))],
  ['a session join', 'the watermark', pairsIn(session(3))],
  ['countWindow', 'the end', rowsIn(countWindow(9, 2))],
  ['globalWindow', 'the end', rowsIn(globalWindow(), { trigger: panes.trigger })],
])('%s keeps no state once %s has passed', async (_, until, build) => {
  const saves = vi.spyOn(HeapStore.prototype, 'markSaved');
  const entries = () => [...new Set(saves.mock.contexts)].reduce((sum, store) => sum + store.size, 0);
  const windowed = pipeline(import.meta.url, (flow) => {
    const records = flow.input();
    const timed = records.eventTime(({ time }) => time, { maxDelay: 5 }).filter(({ key }) => key);
    return { records, rows: build(timed.keyBy(({ key }) => key)).live() };
  });
  const job = simulate(windowed, undefined, { threads: 1 }).on('warning', () => {});
  await job.inputs.records.sendAll(recordsFrom(dice(4), 80));
  await job.flush();
  expect(entries()).toBeGreaterThan(0);

  await job.inputs.records.send({ time: 1e6 });
  await job.advance('2h');
  if (until === 'the end') await job.inputs.records.end();
  await job.advance(0);
  expect(entries()).toBe(0);
  await job.stop();
  saves.mockRestore();
});
