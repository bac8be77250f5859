import { describe, expect, test } from 'vitest';
import { useStage } from './fixtures/stage.js';

describe.each([0, 2])('on %i threads', (threads) => {
  const stage = useStage(threads);

  test('a timer delivers its message, unless it was cancelled', async () => {
    const ref = await stage.spawn('a');
    await ref.tell('later', { delay: 1, message: 'cancelled', cancel: true });
    await ref.tell('later', { delay: '1ms', message: 'due' });
    await stage.until('note a');
    expect(await ref.ask('seen')).toEqual(['due']);
  });

  test('a watcher hears of a stop once, and not of a restart', async () => {
    const [watcher, target] = [await stage.spawn('watcher'), await stage.spawn('target')];
    await watcher.ask('watch', target);
    await expect(target.ask('crash')).rejects.toThrow();
    expect(await target.ask('life')).toBe(2);
    await target.stop();
    await stage.until('note watcher');
    expect(await watcher.ask('seen')).toEqual([{ ref: target }]);
  });

  test('a watcher is given the error that ended an actor, in place of a warning', async () => {
    const [watcher, target] = [
      await stage.spawn('watcher'),
      await stage.spawn('target', { restart: 'temporary' }),
    ];
    await watcher.ask('watch', target);
    // This goes to the calling thread the same way as the watch, so the watch has arrived by its end.
    await stage.spawnChild(watcher, 'child');
    await target.tell('crash', 'the end');
    await stage.until('note watcher');
    expect(await watcher.ask('seen')).toMatchObject([
      { ref: { id: target.id }, error: { message: 'the end' } },
    ]);
    expect(stage.events.warning).toEqual([]);
  });

  test('watching an actor that has stopped reports it at once', async () => {
    const [watcher, target] = [await stage.spawn('watcher'), await stage.spawn('target')];
    await target.stop();
    await watcher.tell('watch', target);
    await stage.until('note watcher');
    expect(await watcher.ask('seen')).toEqual([{ ref: target }]);
  });

  test('a restart ends a watch, so a failure that nobody watches is a warning again', async () => {
    const [watcher, target] = [
      await stage.spawn('watcher'),
      await stage.spawn('target', { restart: 'temporary' }),
    ];
    await watcher.ask('watch', target);
    await watcher.tell('crash');
    expect(await watcher.ask('life')).toBe(2);
    await target.tell('crash', 'unseen');
    expect(await stage.heard('warning')).toMatchObject([
      { code: 'ACTOR_STOPPED', cause: { message: 'unseen' } },
    ]);
  });

  test('a spawned child restarts alone, and stops before its parent does', async () => {
    const parent = await stage.spawn('parent');
    const [a, b] = [await stage.spawnChild(parent, 'a'), await stage.spawnChild(parent, 'b')];
    await a.tell('crash');
    expect([await a.ask('life'), await b.ask('life'), await parent.ask('life')]).toEqual([2, 1, 1]);
    await parent.tell('crash');
    expect(await parent.ask('life')).toBe(2);
    expect(stage.lines('stop')).toEqual(['stop a', 'stop b', 'stop a', 'stop parent']);
    await expect(a.ask('life')).rejects.toMatchObject({ code: 'ACTOR_STOPPED' });
  });

  test('a spawned child that keeps failing fails its parent', async () => {
    const parent = await stage.spawn('parent');
    const child = await stage.spawnChild(parent, 'child');
    for (let i = 0; i < 4; i++) await child.tell('crash');
    const restarts = await stage.heard('restart', 4);
    expect(restarts[3]).toMatchObject({ name: 'parent', error: { code: 'TOO_MANY_RESTARTS' } });
  });

  test('reject fails an ask, and makes a dead letter of a tell, without a restart', async () => {
    const ref = await stage.spawn('a');
    await expect(ref.ask('refuse', 'no')).rejects.toThrow('no');
    await ref.tell('refuse', 'never');
    expect(await stage.heard('dead-letter')).toEqual([
      { actor: 'a', type: 'refuse', message: 'never', reason: 'rejected' },
    ]);
    expect(await ref.ask('life')).toBe(1);
  });

  test('a stop aborts the signal, and the message that this cuts short is a dead letter', async () => {
    const ref = await stage.spawn('a');
    await ref.tell('awaitSignal');
    await stage.until('held a');
    await ref.stop();
    expect(stage.lines()).toEqual(['init a', 'held a', 'aborted a', 'stop a']);
    expect(await stage.heard('dead-letter')).toMatchObject([{ type: 'awaitSignal', reason: 'stopped' }]);
    expect(stage.events.warning).toEqual([]);
  });

  test('a restart aborts the signal, and a failure at that point is a warning', async () => {
    const tree = await stage.supervise({ strategy: 'one-for-all' });
    const [a, b] = [await stage.spawn('a', { tree }), await stage.spawn('b', { tree })];
    await a.tell('awaitSignal', 'a bug');
    await stage.until('held a');
    await b.tell('crash');
    expect(await stage.heard('warning')).toMatchObject([{ cause: { message: 'a bug' } }]);
    expect(await a.ask('life')).toBe(2);
  });

  test('a stop waits for the running handler, whose asker is answered', async () => {
    const ref = await stage.spawn('a', { stopTimeout: '1m' });
    const asked = ref.ask('hold');
    await stage.until('held a');
    const stopped = ref.stop();
    stage.release('a');
    await stopped;
    expect(await asked).toBe('released');
    expect(stage.lines()).toEqual(['init a', 'held a', 'release a', 'stop a']);
  });

  test('a handler that outlasts stopTimeout is left behind, with a warning', async () => {
    const ref = await stage.spawn('a', { stopTimeout: 1 });
    const asked = ref.ask('hold').catch((error) => error.code);
    await stage.until('held a');
    await ref.stop();
    expect(await asked).toBe('ACTOR_STOPPED');
    expect(stage.events.warning).toMatchObject([{ code: 'TIMEOUT' }]);
    stage.release('a');
  });

  test.each([
    ['throw', 'stop() threw: cannot clean up'],
    ['hang', 'stop() had not ended within 1ms'],
  ])('a stop(state) that does %s is a warning', async (stops, text) => {
    const ref = await stage.spawn('a', { stops, stopTimeout: stops === 'hang' ? 1 : '1m' });
    await ref.stop();
    expect(stage.events.warning).toMatchObject([{ message: expect.stringContaining(text) }]);
  });
});
