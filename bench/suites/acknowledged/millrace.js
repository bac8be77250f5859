// Each sender waits until its record is committed before it sends the next, as a request handler would.
import assert from 'node:assert/strict';
import { count, pipeline } from 'millrace';

const KEYS = 1000;

const counting = pipeline(import.meta.url, (flow) => {
  const clicks = flow.input();
  return { clicks, counts: clicks.keyBy((click) => click.user).aggregate({ n: count() }) };
});

/** Gives each send's delay, their total time and their commits, for the `sends` that follow `warmUp`. */
export async function measureSends({ senders, warmUp, sends, stateDir }) {
  const job = await counting.start(undefined, { threads: 2, stateDir });
  await sendAll(job.inputs.clicks, senders, warmUp);

  let commits = 0;
  job.on('commit', () => commits++);
  const startedAt = performance.now();
  const delays = await sendAll(job.inputs.clicks, senders, sends);
  const result = { delays, ms: performance.now() - startedAt, commits };

  // With no flush, the view has every record only if each was committed when its send resolved.
  const counted = (await job.views.counts.rows()).reduce((total, { n }) => total + n, 0);
  assert.equal(counted, warmUp + sends);
  await job.stop();
  return result;
}

async function sendAll(input, senders, sends) {
  const delays = [];
  let sent = 0;
  async function sender() {
    while (sent < sends) {
      const sentAt = performance.now();
      await input.send({ user: `user-${sent++ % KEYS}` }, { until: 'committed' });
      delays.push(performance.now() - sentAt);
    }
  }
  await Promise.all(Array.from({ length: senders }, sender));
  return delays;
}
