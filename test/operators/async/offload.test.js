import { expect, test } from 'vitest';
import { project, runScript, TSX } from '../../package/project.js';
import { printed } from '../../package/run-node.js';
import { readAll, simulated } from '../../runtime/fixtures/jobs.js';

test('on real threads it kills a loop, carries records and errors, shares one pool, and leaves no handle', async () => {
  const script = `
    import { appendFileSync, readFileSync } from 'node:fs';
    import { threadId } from 'node:worker_threads';
    import { inWorker, pipeline } from 'millrace';
    const note = (text) => appendFileSync('log', text);
    const jobs = pipeline(import.meta.url, (flow, { suffix }) => {
      const tool = flow.resource(async () => (note('+'), suffix), () => note('-'));
      const work = (text) => {
        while (text === 'loop');
        if (text === 'throw') throw Object.assign(new RangeError('no'), { code: 'E_NO' });
        if (text === 'exit') process.exit(3);
        return text === 'function' ? { run() {} } : Buffer.from(text + tool.value + inWorker);
      };
      return {
        results: flow
          .from(['a', 'loop', 'throw', 'function', 'exit', 'b'])
          .offload(work, { timeout: '500ms', concurrency: 1 })
          .map((buffer) => ({ buffer, own: threadId }))
          .offload(({ buffer, own }) => buffer.toString() + ' ' + (own !== threadId), { concurrency: 1 }),
        failed: flow.deadLetters.map(({ position, error }) => position.offset + ' ' + (error.code ?? error.message)),
      };
    });
    const { results, failed } = await jobs.collect({ suffix: '!' }, { threads: 2, onError: 'skip' });
    console.log([...results, ...failed].join('\\n'));
    const log = readFileSync('log', 'utf8');
    console.log('never closed:', log.split('+').length - log.split('-').length);`;
  expect(await runScript(script)).toMatchObject({
    code: 0,
    stdout: printed(
      ...['a!true true', 'b!true true'],
      ...['1 TIMEOUT', '2 E_NO', '3 NOT_CLONEABLE', '4 worker exited with code: 3'],
      'never closed: 2',
    ).stdout,
  });
});

test('its threads load TypeScript under tsx, and an abort kills a call that has no timeout', async () => {
  const script = `
    import { pipeline } from 'millrace';
    enum Kind { Quick, Endless }
    const jobs = pipeline(import.meta.url, (flow) => {
      const kinds = flow.input<Kind>();
      const work = (kind: Kind): string => {
        if (kind === Kind.Quick) return 'done';
        new BroadcastChannel('loop').postMessage('begun');
        for (;;);
      };
      return { kinds, results: kinds.offload(work, { concurrency: 1 }) };
    });
    const job = await jobs.start(undefined, { threads: 1 });
    await job.inputs.kinds.send(Kind.Quick);
    console.log((await job.outputs.results[Symbol.asyncIterator]().next()).value);
    const channel = new BroadcastChannel('loop');
    channel.onmessage = () => job.abort().then(() => channel.close());
    await job.inputs.kinds.send(Kind.Endless);`;
  expect(await project({ 'main.ts': script }).run([TSX, 'main.ts'])).toEqual(printed('done'));
});

test('with no real threads it runs in place, where a loop is still stopped', async () => {
  const work = (n) => {
    while (n === 1);
    if (n === 2) throw new RangeError('no 2');
    return n === 3 ? Promise.resolve(n) : n;
  };
  const job = simulated((flow) => ({ results: flow.from([0, 1, 2, 3]).offload(work, { timeout: 200 }) }), {
    onError: 'skip',
  });
  expect(await readAll(job.outputs.results)).toEqual([0, 3]);
  expect(job.seen['dead-letter']).toMatchObject([
    { error: { code: 'TIMEOUT' } },
    { error: { message: 'no 2' } },
  ]);
});
