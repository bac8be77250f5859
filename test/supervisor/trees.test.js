import { describe, expect, test } from 'vitest';
import { range, statsWhen, useStage } from '../actors/fixtures/stage.js';

const STOPPED = { code: 'ACTOR_STOPPED' };

describe.each([0, 2])('on %i threads', (threads) => {
  const stage = useStage(threads);
  const spawnAll = (tree, names, options) =>
    Promise.all(names.map((name) => stage.spawn(name, { tree, ...options })));
  const livesOf = (refs) => Promise.all(refs.map((ref) => ref.ask('life').catch((error) => error.code)));

  test('children start in order and stop in reverse, through nested trees', async () => {
    await spawnAll(stage.tree, ['a', 'b']);
    await spawnAll(await stage.tree.supervise(), ['c', 'd']);
    await stage.spawn('e');
    await stage.tree.stop();
    expect(stage.lines().join()).toBe(
      'init a,init b,init c,init d,init e,stop e,stop d,stop c,stop b,stop a',
    );
    await expect(stage.spawn('f')).rejects.toMatchObject(STOPPED);
  });

  test.each([
    ['one-for-one', [1, 2, 1], 'stop b,init b'],
    ['one-for-all', [2, 2, 2], 'stop c,stop b,stop a,init a,init b,init c'],
    ['rest-for-one', [1, 2, 2], 'stop c,stop b,init b,init c'],
  ])('%s restarts the right children in the right order', async (strategy, lives, steps) => {
    const refs = await spawnAll(await stage.supervise({ strategy }), ['a', 'b', 'c']);
    await expect(refs[1].ask('crash', 'boom')).rejects.toThrow('boom');
    expect(await livesOf(refs)).toEqual(lives);
    expect(stage.lines().slice(3).join()).toBe(steps);
    expect(stage.events.restart).toEqual([{ name: 'b', error: new Error('boom'), delayMs: 0 }]);
  });

  test.each([
    ['permanent', 'crash', 2],
    ['permanent', 'quit', 2],
    ['transient', 'crash', 2],
    ['transient', 'quit', 'ACTOR_STOPPED'],
    ['temporary', 'crash', 'ACTOR_STOPPED'],
    ['temporary', 'quit', 'ACTOR_STOPPED'],
  ])('a %s child, after a %s, answers with %s', async (restart, ending, life) => {
    const ref = await stage.spawn('a', { restart });
    await ref.tell(ending);
    expect(await livesOf([ref])).toEqual([life]);
  });

  test('a temporary child restarts no sibling, and is not restarted with one', async () => {
    const tree = await stage.supervise({ strategy: 'one-for-all' });
    const refs = [
      await stage.spawn('a', { tree }),
      ...(await spawnAll(tree, ['b', 'c'], { restart: 'temporary' })),
    ];
    await expect(refs[1].ask('crash')).rejects.toThrow();
    expect(await livesOf(refs)).toEqual([1, 'ACTOR_STOPPED', 1]);
    await expect(refs[0].ask('crash')).rejects.toThrow();
    expect(await livesOf(refs)).toEqual([2, 'ACTOR_STOPPED', 'ACTOR_STOPPED']);
  });

  test('a restart forgets the state and keeps the queued messages', async () => {
    const ref = await stage.spawn('a');
    await ref.tell('keep', 'old');
    await ref.tell('hold', 'boom');
    for (const i of range(5)) await ref.tell('keep', i);
    await statsWhen(ref, ({ size, processed }) => size === 5 && processed === 1);
    stage.release('a');
    expect(await ref.ask('seen')).toEqual(range(5));
    expect(await ref.stats()).toMatchObject({ restarts: 1, size: 0 });
  });

  test('a top-level tree that has spent its budget stops, and warns with the cause', async () => {
    const tree = await stage.supervise({ name: 'top', maxRestarts: 1, within: '1h' });
    const refs = await spawnAll(tree, ['a', 'b']);
    for (const message of ['first', 'second']) await expect(refs[0].ask('crash', message)).rejects.toThrow();
    expect(await livesOf(refs)).toEqual(['ACTOR_STOPPED', 'ACTOR_STOPPED']);
    expect(stage.events.warning).toMatchObject([{ code: 'TOO_MANY_RESTARTS', cause: { message: 'second' } }]);
    await expect(stage.spawn('c', { tree })).rejects.toMatchObject(STOPPED);
  });

  test('a spent budget escalates to the parent, which restarts by its own strategy', async () => {
    const outer = await stage.supervise({ strategy: 'rest-for-one' });
    const before = await stage.spawn('before', { tree: outer });
    const [a, b] = await spawnAll(await outer.supervise({ name: 'inner', maxRestarts: 0 }), ['a', 'b']);
    const after = await stage.spawn('after', { tree: outer });
    await a.tell('crash');
    expect(await stage.heard('restart')).toMatchObject([
      { name: 'inner', error: { code: 'TOO_MANY_RESTARTS' } },
    ]);
    expect(await livesOf([before, a, b, after])).toEqual([1, 2, 2, 2]);
  });

  test('a first init that throws rejects the spawn, and costs no restart', async () => {
    await expect(stage.spawn('a', { starts: { 1: 'throw' } })).rejects.toThrow('a cannot start');
    expect(await livesOf([await stage.spawn('b')])).toEqual([1]);
    expect([stage.lines(), stage.events.restart]).toEqual([['init a', 'init b'], []]);
  });

  test('an init that throws in a restart is tried again, with a backoff that doubles up to its limit', async () => {
    const tree = await stage.supervise({ maxRestarts: 9, within: '1h', backoff: { min: 1, max: '5ms' } });
    const ref = await stage.spawn('a', { tree, starts: { 2: 'throw', 3: 'throw', 4: 'throw' } });
    await ref.tell('crash');
    expect(await ref.ask('life')).toBe(5);
    expect(stage.events.restart.map(({ delayMs }) => delayMs)).toEqual([1, 2, 4, 5]);
  });

  test.each([
    ['one-for-one', 2],
    ['one-for-all', 1],
  ])('two failures at once under %s cost %i restarts, and both are reported', async (strategy, restarts) => {
    const refs = await spawnAll(await stage.supervise({ strategy, maxRestarts: restarts }), ['a', 'b']);
    for (const ref of refs) await ref.tell('hold', `${ref.name} failed`);
    await Promise.all([stage.until('held a'), stage.until('held b')]);
    stage.release('a');
    stage.release('b');
    expect(await livesOf(refs)).toEqual([2, 2]);
    const [restart, warning] = [
      await stage.heard('restart', restarts),
      await stage.heard('warning', 2 - restarts),
    ];
    expect(restart).toHaveLength(restarts);
    const errors = [...restart.map(({ error }) => error), ...warning.map(({ cause }) => cause)];
    expect(errors.map(({ message }) => message).sort()).toEqual(['a failed', 'b failed']);
  });

  test('a stop during a backoff does not wait for it, and accounts for what was queued', async () => {
    const tree = await stage.supervise({ backoff: { min: '1h' } });
    const ref = await stage.spawn('a', { tree });
    await expect(ref.ask('crash')).rejects.toThrow();
    await ref.tell('keep', 1);
    await tree.stop();
    expect(await stage.heard('dead-letter')).toMatchObject([{ message: 1, reason: 'stopped' }]);
    expect(stage.lines()).toEqual(['init a', 'stop a']);
  });

  test.each(['ref', 'tree'])('stopping the %s during a restart aborts the signal of init', async (what) => {
    const ref = await stage.spawn('a', { tree: await stage.tree.supervise(), starts: { 2: 'await-signal' } });
    await ref.tell('crash');
    await stage.until('init a', 2);
    await { ref, tree: stage.tree }[what].stop();
    expect(await livesOf([ref])).toEqual(['ACTOR_STOPPED']);
    expect([stage.events.restart.length, stage.events.warning]).toEqual([1, []]);
  });

  test('a stop gives up on an init that never ends, and its spawn rejects', async () => {
    const spawned = stage.spawn('a', { starts: { 1: 'hang' }, stopTimeout: 1 }).catch((error) => error);
    await stage.until('init a');
    await stage.tree.stop();
    expect(await spawned).toMatchObject(STOPPED);
    expect(stage.events.warning).toMatchObject([
      { code: 'TIMEOUT', message: expect.stringContaining('init()') },
    ]);
  });

  test.each(['throw', 'quit'])('a tree can be stopped while every init ends in a %s', async (later) => {
    const tree = await stage.supervise({ maxRestarts: Infinity });
    const ref = await stage.spawn('a', { tree, starts: { later } });
    await ref.tell('crash');
    await stage.heard('restart', 3);
    await tree.stop();
    expect(await livesOf([ref])).toEqual(['ACTOR_STOPPED']);
  });

  test('a spawn into a tree that is waiting to restart resolves once it has started, in its order', async () => {
    const outer = await stage.supervise({ backoff: { min: 20 } });
    const inner = await outer.supervise({ maxRestarts: 0 });
    await (await stage.spawn('a', { tree: inner })).tell('crash');
    await stage.heard('restart');
    const late = await stage.spawn('late', { tree: inner });
    expect(stage.lines('init')).toEqual(['init a', 'init a', 'init late']);
    expect(await livesOf([late])).toEqual([1]);
  });

  test('an init that asks a sibling hears of its failure', async () => {
    const sibling = await stage.spawn('sibling');
    const ref = await stage.spawn('a', { asks: sibling });
    expect([await ref.ask('seen'), await sibling.ask('life')]).toEqual([['no'], 2]);
  });
});
