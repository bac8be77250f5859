// The real actors and supervisors on simulated threads, where a seed decides every race and time is virtual.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { actor, behaviorIdOf } from '../../src/actors/actor.js';
import { ActorSystem } from '../../src/scheduler/actor-system.js';
import { SeededScheduler } from '../../src/scheduler/seeded-scheduler.js';
import { SimulatedMachine } from '../../src/scheduler/simulated-machine.js';
import { RestartBudget } from '../../src/supervisor/restart-budget.js';

/** Simulated threads share memory with the test, so the argument is simply what the actor does. */
const puppet = actor(import.meta.url, {
  init: async (script, context) => {
    await script.init?.(context);
    return script;
  },
  on: { run: (script, message, context) => script.run?.(message, context) },
  stop: (script) => script.stop?.(),
});

function simulate(seed = 1) {
  const scheduler = new SeededScheduler(seed, 0);
  const machine = new SimulatedMachine(scheduler, {});
  const heard = { restarts: [], dead: [], warnings: [] };
  const system = new ActorSystem({
    machine,
    threads: 2,
    builtIn: {},
    onRestart: ({ name }) => heard.restarts.push(name),
    onDeadLetter: ({ message }) => heard.dead.push(message),
    onWarning: (warning) => heard.warnings.push(warning),
  });
  async function supervise(parent, { strategy = 'one-for-one', maxRestarts = 3, backoffMs = 0 } = {}) {
    const tree = system.supervisor({
      name: 'tree',
      restart: parent === system.root ? 'temporary' : 'permanent',
      strategy,
      budget: new RestartBudget({
        maxRestarts,
        withinMs: 5000,
        minBackoffMs: backoffMs,
        maxBackoffMs: backoffMs,
      }),
      onGiveUp: (error) => void parent.exited([tree], { error }),
    });
    await parent.add(tree);
    return tree;
  }
  async function spawn(tree, script, options) {
    const child = system.actor(tree, behaviorIdOf(puppet), () => script, options);
    await tree.add(child);
    return system.ref(child.address);
  }
  return { scheduler, machine, system, heard, supervise, spawn };
}

const forever = () => new Promise(() => {});
function crash() {
  throw new Error('crash');
}

test('a timer fires at its time, and does not outlive a restart', async () => {
  const { scheduler, system, supervise, spawn } = simulate();
  const fired = [];
  const script = {
    init: (context) => void context.after('10s', 'run', () => fired.push(scheduler.clock.now())),
    run: (action) => action(),
  };
  const ref = await spawn(await supervise(system.root), script, { thread: 0 });
  await scheduler.advance(4000);
  await ref.tell('run', crash);
  await scheduler.advance(60_000);
  expect(fired).toEqual([14_000]);
});

test('a timer that is due goes ahead of a full mailbox', async () => {
  const { scheduler, system, supervise, spawn } = simulate();
  const order = [];
  const script = { run: (action, context) => action(context) };
  const ref = await spawn(await supervise(system.root), script, { thread: 0, mailbox: { capacity: 1 } });
  await ref.tell('run', (context) => {
    context.after(1, 'run', () => order.push('timer'));
    return new Promise((resolve) => scheduler.clock.after(2, resolve));
  });
  await ref.tell('run', () => order.push('queued'));
  await scheduler.advance(2);
  expect(order).toEqual(['timer', 'queued']);
});

test('an ask times out after five seconds, and a mailbox that is stuck for ten is named', async () => {
  const { scheduler, system, heard, supervise, spawn } = simulate();
  const ref = await spawn(
    await supervise(system.root),
    { run: forever },
    { name: 'stuck', mailbox: { capacity: 1 } },
  );
  const asked = ref.ask('run').catch(({ code }) => [code, scheduler.clock.now()]);
  for (let i = 0; i < 2; i++) void ref.tell('run');
  await scheduler.advance(25_000);
  expect(await asked).toEqual(['TIMEOUT', 5000]);
  expect(heard.warnings).toMatchObject([{ code: 'STALLED', message: expect.stringContaining('"stuck"') }]);
});

test('an init that holds up its supervisor for ten seconds is named', async () => {
  const { scheduler, system, heard, supervise, spawn } = simulate();
  void spawn(await supervise(system.root), { init: forever }, { name: 'slow' });
  await scheduler.advance(9999);
  expect(heard.warnings).toEqual([]);
  await scheduler.advance(1);
  expect(heard.warnings).toMatchObject([{ code: 'STALLED', message: expect.stringContaining('"slow"') }]);
});

test('restarts that are further apart than the period never spend the budget', async () => {
  const { scheduler, system, heard, supervise, spawn } = simulate();
  const ref = await spawn(await supervise(system.root, { maxRestarts: 1 }), { run: crash });
  for (const pauseMs of [5000, 5000, 4999, 0]) {
    await ref.tell('run');
    await scheduler.advance(pauseMs);
  }
  expect(heard.restarts).toHaveLength(3);
  await expect(ref.stats()).rejects.toMatchObject({ code: 'ACTOR_STOPPED' });
});

test('a worker that dies before it has ever answered is not launched over and over', async () => {
  const scheduler = new SeededScheduler(1, 0);
  const machine = new SimulatedMachine(scheduler, {});
  let launches = 0;
  machine.launch = (_setup, _home, onDeath) => {
    const error = new Error('cannot boot');
    if (++launches < 10) scheduler.clock.after(1, () => onDeath(error));
    const control = new Proxy(
      {},
      { get: (_, name) => (name === 'then' ? undefined : () => Promise.reject(error)) },
    );
    return { control, connect: async () => {} };
  };
  new ActorSystem({ machine, threads: 1, builtIn: {} });
  await scheduler.advance(100);
  expect(launches).toBe(1);
});

const aTree = fc.record({
  strategy: fc.constantFrom('one-for-one', 'one-for-all', 'rest-for-one'),
  maxRestarts: fc.constantFrom(0, 2, 50),
  backoffMs: fc.constantFrom(0, 10),
});
const anActor = fc.record({
  tree: fc.nat(2),
  options: fc.record({
    thread: fc.nat(2),
    restart: fc.constantFrom('permanent', 'permanent', 'transient', 'temporary'),
    mailbox: fc.record({
      capacity: fc.constantFrom(1, 4),
      overflow: fc.constantFrom('wait', 'wait', 'drop-oldest'),
    }),
  }),
  failingLives: fc.subarray([2, 3, 5]),
  initMs: fc.constantFrom(0, 3),
});
const aStep = (kinds) => fc.record({ kind: fc.constantFrom(...kinds), target: fc.nat(5), turns: fc.nat(3) });
const STEPS = ['work', 'work', 'work', 'slow', 'slow', 'crash', 'crash', 'quit', 'stop', 'spawn', 'wait'];

/** Plays the steps against three nested trees, without waiting for any of them to take effect. */
async function play({ seed, treeOptions, actors, steps }) {
  const world = simulate(seed);
  const { scheduler, machine, system, supervise, spawn } = world;
  const sleep = (delayMs) => new Promise((resolve) => scheduler.clock.after(delayMs, resolve, 'pause'));
  const trees = [];
  for (const options of treeOptions) trees.push(await supervise(trees.at(-1) ?? system.root, options));
  const [refs, scripts, calls, sent] = [[], [], [], []];
  const track = (promise) => {
    const call = { isSettled: false };
    calls.push(call);
    void Promise.allSettled([promise]).then(() => Object.assign(call, { isSettled: true }));
  };
  async function add({ tree, options, failingLives, initMs }) {
    const script = {
      lives: 0,
      running: 0,
      handled: [],
      async init() {
        if (initMs) await sleep(initMs);
        if (failingLives.includes(++script.lives)) crash();
        script.running++;
      },
      stop: () => script.running--,
      run({ kind, number }, context) {
        script.handled.push(number);
        if (kind === 'crash') crash();
        if (kind === 'quit') context.stop();
        if (kind === 'slow') return sleep(2);
      },
    };
    scripts.push(script);
    refs.push(await spawn(trees[tree], script, options));
  }
  for (const each of actors) await add(each);
  for (const [number, { kind, target, turns }] of steps.entries()) {
    const ref = refs[target % refs.length];
    if (kind === 'stop') track(ref.stop());
    else if (kind === 'spawn') track(add(actors[target % actors.length]));
    else if (kind === 'kill') machine.kill(1 + (target % 2));
    else if (kind === 'wait') await sleep(target);
    else {
      sent.push(number);
      track(ref.ask('run', { kind, number }, { timeout: Infinity }));
    }
    for (let i = 0; i < turns; i++) await new Promise(setImmediate);
  }
  return { ...world, refs, scripts, calls, sent, track };
}

const aPlay = (kinds) =>
  fc.record({
    seed: fc.integer(),
    treeOptions: fc.tuple(aTree, aTree, aTree),
    actors: fc.array(anActor, { minLength: 1, maxLength: 5 }),
    steps: fc.array(aStep(kinds), { maxLength: 30, size: 'max' }),
  });
const RUNS = { seed: 1, numRuns: 150 };

test('whatever fails and whenever the system stops, each message is handled once and in order, or is dead', () =>
  fc.assert(
    fc.asyncProperty(aPlay(STEPS), async (plan) => {
      const { scheduler, system, heard, scripts, calls, sent, track } = await play(plan);
      track(system.shutDown(30_000));
      await scheduler.untilIdle();
      expect(scheduler.clock.now()).toBeLessThan(2000);
      expect(calls.filter((call) => !call.isSettled)).toEqual([]);
      for (const { handled, running } of scripts) {
        expect(handled).toEqual(handled.toSorted((a, b) => a - b));
        expect(running).toBe(0);
      }
      const accounted = [
        ...scripts.flatMap(({ handled }) => handled),
        ...heard.dead.map(({ number }) => number),
      ];
      expect(accounted.sort((a, b) => a - b)).toEqual(sent);
    }),
    RUNS,
  ));

test('whatever fails, threads included, every call settles and every actor ends up answering or stopped', () =>
  fc.assert(
    fc.asyncProperty(aPlay([...STEPS, 'kill', 'kill']), async (plan) => {
      const { scheduler, system, refs, calls, track } = await play(plan);
      await scheduler.untilIdle();
      for (const ref of refs) track(ref.ask('run', {}, { timeout: Infinity }));
      await scheduler.untilIdle();
      expect(calls.filter((call) => !call.isSettled)).toEqual([]);
      await system.shutDown(30_000);
      expect(scheduler.clock.now()).toBeLessThan(30_000);
    }),
    RUNS,
  ));
