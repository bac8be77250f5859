import { expect, test } from 'vitest';
import { project, runScript } from '../package/project.js';
import { printed } from '../package/run-node.js';

const IMPORTS = `
  import { once } from 'node:events';
  import { createServer } from 'node:http';
  import { inWorker, pipeline } from 'millrace';`;
const DEFINE = 'pipeline(import.meta.url, (flow) => ({ out: flow.from([1]).map(String) }))';
const START = `await p.start(undefined, { threads: 2 }).then(
  (job) => { console.log('started'); return job.stop(); },
  (error) => console.log(error.code, error.message));`;

const refused = (pattern) => ({
  code: 0,
  stdout: expect.stringMatching(new RegExp(`^CANNOT_LOAD .*${pattern.source}`, 's')),
  stderr: '',
});

test.for([
  ['on a fixed port', `server.listen(Number(process.env.TAKEN_PORT ?? 0), '127.0.0.1');`],
  ['on any free port', `server.listen(0, '127.0.0.1');`],
])('a server %s, started before start(), is named with its cure', async ([, listen]) => {
  const script = `${IMPORTS}
    const server = createServer();
    ${listen}
    if (!inWorker) await once(server, 'listening');
    process.env.TAKEN_PORT ??= server.address().port;
    const p = ${DEFINE};
    ${START}
    server.close();`;
  expect(await runScript(script)).toEqual(refused(/server.*if \(!inWorker\)/));
});

test('a server that exits when it cannot listen is named with its cure', async () => {
  const script = `${IMPORTS}
    const server = createServer().on('error', () => process.exit(1));
    server.listen(Number(process.env.TAKEN_PORT ?? 0), '127.0.0.1');
    if (!inWorker) await once(server, 'listening');
    process.env.TAKEN_PORT ??= server.address().port;
    const p = ${DEFINE};
    ${START}
    server.close();`;
  expect((await runScript(script)).stdout).toMatch(/process\.exit\(1\).*server.*if \(!inWorker\)/);
});

test('a server behind !inWorker runs once, beside the job', async () => {
  const script = `${IMPORTS}
    const server = createServer();
    if (!inWorker) await once(server.listen(0, '127.0.0.1'), 'listening');
    const p = ${DEFINE};
    ${START}
    server.close();`;
  expect(await runScript(script)).toEqual(printed('started'));
});

test("an actor's own server is not blamed on a module that its thread imports later", async () => {
  const { run } = project({
    'later.js': `
      import { actor } from 'millrace/actors';
      export const later = actor(import.meta.url, { on: { name: () => 'later' } });`,
    'main.js': `${IMPORTS}
      import { actor, createSystem } from 'millrace/actors';
      const listener = actor(import.meta.url, {
        async init() {
          const server = createServer();
          await once(server.listen(0, '127.0.0.1'), 'listening');
          return server;
        },
        on: {},
        stop: (server) => void server.close(),
      });
      const system = await createSystem({ threads: 1 });
      const tree = await system.supervise();
      await tree.spawn(listener);
      const ref = await tree.spawn((await import('./later.js')).later);
      console.log(await ref.ask('name'));
      await system.stop();`,
  });
  expect(await run(['main.js'])).toEqual(printed('later'));
});

test('a pipeline defined inside a function fails start() and says where to move it', async () => {
  const { run } = project({
    'job.js': `${IMPORTS} export const make = () => ${DEFINE};`,
    'main.js': `import { make } from './job.js'; const p = make(); ${START}`,
  });
  expect(await run(['main.js'])).toEqual(refused(/job\.js but did not find the pipeline.*to the top level/));
});

test('a pipeline defined below the first collect() is told to move above it', async () => {
  const script = `${IMPORTS}
    await ${DEFINE}.collect(undefined, { threads: 0 });
    const p = ${DEFINE};
    ${START}`;
  expect(await runScript(script)).toEqual(refused(/above the first start\(\), collect\(\)/));
});

test.for([
  ['throws', `throw new Error('no terminal')`, /main\.js: no terminal.*Move the definitions/],
  ['exits', 'process.exit(3)', /main\.js.*process\.exit\(3\).*if \(!inWorker\)/],
])('a module that %s in a worker fails start() and is named', async ([, action, pattern]) => {
  const script = `${IMPORTS} if (inWorker) ${action}; const p = ${DEFINE}; ${START}`;
  expect(await runScript(script)).toEqual(refused(pattern));
});

test.for([
  ['gives another plan', 'inWorker ? 2 : 1', /another plan.*"count":2.*"count":1.*into params/],
  ['throws', 'inWorker ? -1 : 1', /the builder threw: take.*into params/],
])('a builder that %s in a worker fails start() and says what to move', async ([, count, pattern]) => {
  const script = `${IMPORTS}
    const p = pipeline(import.meta.url, (flow) => ({ out: flow.from([1]).map(String).take(${count}) }));
    ${START}`;
  expect(await runScript(script)).toEqual(refused(pattern));
});

test('a job that is aborted while its workers are still loading ends quietly', async () => {
  const script = `${IMPORTS}
    const channel = new BroadcastChannel('loading');
    if (inWorker) await new Promise(() => channel.postMessage('stuck'));
    const controller = new AbortController();
    channel.onmessage = () => controller.abort();
    await ${DEFINE}.start(undefined, { threads: 1, signal: controller.signal }).catch((e) => console.log(e.code));
    channel.close();`;
  expect(await runScript(script)).toEqual(printed('ABORTED'));
});

test('params that cannot be copied are refused by field, and no value is shown', async () => {
  const script = `${IMPORTS}
    const p = ${DEFINE};
    await p.start({ password: 'hunter2', connect() {} }, { threads: 1 }).catch(console.log);`;
  const { stdout } = await runScript(script);
  expect(stdout).toMatch(/field "connect" is a function.*NOT_CLONEABLE/s);
  expect(stdout).not.toContain('hunter2');
});
