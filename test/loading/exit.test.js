import { expect, test } from 'vitest';
import { runScript } from '../package/project.js';
import { printed } from '../package/run-node.js';

test.for([
  ['ends', '', 'ended'],
  ['fails', `if (n === 499) throw new Error('last');`, 'OPERATOR_FAILED'],
])('what a callback logs just before the job %s is printed', async ([, action, outcome]) => {
  const script = `
    import { pipeline } from 'millrace';
    const p = pipeline(import.meta.url, (flow) => ({
      out: flow.from(Array.from({ length: 500 }, (_, n) => n)).tap((n) => {
        console.log(n);
        console.error(n);
        ${action}
      }, { parallelism: 1 }),
    }));
    console.log(await p.collect(undefined, { threads: 2, onError: 'fail' }).then(() => 'ended', (e) => e.code));`;
  const numbers = Array.from({ length: 500 }, (_, n) => n);
  expect(await runScript(script)).toEqual({
    ...printed(...numbers, outcome),
    stderr: printed(...numbers).stdout,
  });
});

// Each source holds a timer, which would keep its thread alive if the source were left open.
const endless = `
  import { pipeline, source } from 'millrace';
  const [ending, threads] = process.argv.slice(2);
  async function* numbers(name) {
    const handle = setInterval(() => {}, 1000);
    try {
      for (let n = 0; ; n++) yield await new Promise((resolve) => setImmediate(resolve, n));
    } finally {
      clearInterval(handle);
      console.log(name, 'closed');
    }
  }
  const custom = source({
    partitions: [0],
    async *read() {
      for await (const n of numbers('source')) yield { records: [n], position: n };
    },
  });
  const p = pipeline(import.meta.url, (flow) => {
    const input = flow.input();
    const poison = input.tap(() => { throw new Error('poison'); });
    const out = flow.from(custom).map(() => 'a').merge(flow.from(() => numbers('function')).map(() => 'b'), poison);
    return { input, out };
  });
  const controller = new AbortController();
  const job = await p.start(undefined, { threads: Number(threads), onError: 'fail', signal: controller.signal });
  const seen = new Set();
  const bothAreOpen = new Promise((resolve) => {
    (async () => { for await (const name of job.outputs.out) if (seen.add(name).size === 2) resolve(); })()
      .catch(() => {});
  });
  await bothAreOpen;
  if (ending === 'stop') await job.stop();
  if (ending === 'abort') await job.abort();
  if (ending === 'signal') controller.abort();
  if (ending === 'failure') job.inputs.input.trySend(1);
  console.log(await job.done.then(() => 'ended', (error) => error.code));`;

test.for(
  [
    ['stop', 'ended'],
    ['failure', 'OPERATOR_FAILED'],
    ['abort', 'ABORTED'],
    ['signal', 'ABORTED'],
  ].flatMap(([ending, outcome]) => [0, 2].map((threads) => [ending, threads, outcome])),
)(
  'after its %s in mid-flight with threads: %i, a job closes its sources and the process exits',
  async (row) => {
    const [ending, threads, outcome] = row;
    const { stdout, ...rest } = await runScript(endless, ending, String(threads));
    expect(rest).toEqual({ code: 0, stderr: '' });
    expect(stdout.trim().split('\n').sort()).toEqual(['function closed', 'source closed', outcome].sort());
  },
);

test('a timer that the module leaves running in its workers does not keep the process alive', async () => {
  const script = `
    import { inWorker, pipeline } from 'millrace';
    if (inWorker) setInterval(() => {}, 1000);
    const p = pipeline(import.meta.url, (flow) => ({ out: flow.from([1]).map(String) }));
    console.log((await p.collect(undefined, { threads: 2 })).out[0]);`;
  expect(await runScript(script)).toEqual(printed('1'));
});
