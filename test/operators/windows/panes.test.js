/** The worked examples of the book Streaming Systems, as ../shared/data/dataflow-panes has them. */
import { existsSync, readFileSync } from 'node:fs';
import { globalWindow, session, sum, tumbling } from 'millrace';
import { simulate } from 'millrace/testing';
import { describe, expect, test } from 'vitest';
import { define } from './trial.js';

const FILE = new URL('../../../../shared/data/dataflow-panes/cases.json', import.meta.url);
const { inputs, cases } = existsSync(FILE) ? JSON.parse(readFileSync(FILE, 'utf8')) : { cases: [] };
const sound = cases.filter(({ doubtful }) => !doubtful);

const msOf = (time) => Date.parse(`2018-07-01T${time}Z`);
/** A watermark is sent as a record this far ahead, so that no score can move it. */
const LEAD_MS = 86_400_000;

function windowsOf({ type, sizeSeconds, gapSeconds }) {
  if (type === 'global') return globalWindow();
  return type === 'fixed' ? tumbling(`${sizeSeconds}s`) : session(`${gapSeconds}s`);
}

const firingOf = (given) =>
  given && (given.type === 'count' ? { count: given.count } : { delay: `${given.seconds}s` });

function triggerOf(given) {
  if (given.type !== 'watermark') return { every: firingOf(given) };
  return { early: firingOf(given.early), late: firingOf(given.late) };
}

const inOrder = (panes) => panes.toSorted((a, b) => a.start - b.start || a.end - b.end || a.index - b.index);

describe.skipIf(cases.length === 0)('the dataflow panes', () => {
  test('have eleven sound cases', () => expect(sound).toHaveLength(11));

  test.each(sound)('$name', async ({ input, window, trigger, allowedLatenessSeconds, mode, expected }) => {
    const pipeline = define((flow) => {
      const steps = flow.input();
      const rows = steps
        .eventTime(({ eventTime, watermark }) => (watermark ? msOf(watermark) + LEAD_MS : msOf(eventTime)), {
          maxDelay: LEAD_MS,
        })
        .filter(({ score }) => score)
        .keyBy(() => 'TeamX')
        .window(windowsOf(window), {
          trigger: triggerOf(trigger),
          allowedLateness: `${allowedLatenessSeconds}s`,
          mode,
        })
        .aggregate({ sum: sum(({ score }) => score) });
      return { steps, rows };
    });

    for (const threads of [0, 3]) {
      let now = msOf('12:00:00');
      const job = simulate(pipeline, undefined, { seed: threads, threads, now }).on('warning', () => {});
      for (const step of inputs[input]) {
        if (step.processingTime) {
          await job.advance(msOf(step.processingTime) - now);
          now = msOf(step.processingTime);
        } else if (step.watermark === 'infinity') await job.inputs.steps.end();
        else await job.inputs.steps.send(step);
      }
      const panes = (await job.drain('rows')).map(({ start, end, sum, pane: { timing, index } }) => ({
        start,
        end,
        sum,
        timing,
        index,
      }));
      const wanted = expected.map(({ start, end, sum, timing, index }) => ({
        ...(start && { start: msOf(start), end: msOf(end) }),
        sum,
        timing,
        index,
      }));
      expect(inOrder(panes)).toEqual(inOrder(wanted));
    }
  });
});
