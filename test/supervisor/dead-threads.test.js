import { expect, test } from 'vitest';
import { useStage } from '../actors/fixtures/stage.js';

const stage = useStage(2, { systemForEachTest: true });

test.each([
  ['exit', 'thread 1 died with exit code 3'],
  ['throwOutside', 'thread 1 died of an uncaught error: out of nowhere'],
])(
  'a thread that dies by %s is replaced, and its actors restart behind the same refs',
  async (death, text) => {
    const tree = await stage.supervise({ maxRestarts: 1 });
    const a = await stage.spawn('a', { tree, thread: 1 });
    const b = await stage.spawn('b', { tree, thread: 1 });
    const far = await stage.spawn('far', { tree, thread: 2 });
    const oldThread = await b.ask('where');
    const asked = far.ask('relay', { to: b, type: 'where' });
    expect(await asked).toBe(oldThread);
    const held = b.ask('hold').catch((error) => error.code);
    await stage.until('held b');
    await a.tell(death);

    expect(await held).toBe('THREAD_DIED');
    expect(await stage.heard('restart', 2)).toMatchObject([
      { name: 'a' },
      { name: 'b', error: { message: text } },
    ]);
    expect(stage.events.warning).toMatchObject([{ message: `${text}; messages queued for a, b are lost` }]);
    expect(await b.ask('where')).not.toBe(oldThread);
    expect(await far.ask('relay', { to: a, type: 'life' })).toBe(2);
    expect(await a.ask('relay', { to: far, type: 'life' })).toBe(1);
  },
);

test('senders that wait for room on a dead thread go on to its replacement', async () => {
  const full = await stage.spawnHeld('full', { thread: 1, mailbox: { capacity: 1 } });
  const killer = await stage.spawn('killer', { thread: 1 });
  await full.tell('keep', 'queued');
  const tells = ['sent', 'next', 'last'].map((message) => full.tell('keep', message));
  await killer.tell('exit');
  await Promise.all(tells);
  expect(await full.ask('seen')).toEqual(['next', 'last']);
});

test('two threads that die together are both replaced and linked again', async () => {
  const [a, b] = [await stage.spawn('a'), await stage.spawn('b')];
  await Promise.all([a.tell('exit'), b.tell('exit')]);
  await stage.heard('restart', 2);
  expect(await b.ask('life')).toBe(2);
  expect(await a.ask('relay', { to: b, type: 'life' })).toBe(2);
});

test('a thread that dies again during the restart is replaced again', async () => {
  const ref = await stage.spawn('a', { starts: { 2: 'exit' } });
  await ref.tell('exit');
  await stage.heard('restart', 2);
  expect(await ref.ask('life')).toBe(3);
});

test('children that die with their parent are not restarted, and temporary actors stay stopped', async () => {
  const parent = await stage.spawn('parent', { thread: 1 });
  const child = await stage.spawnChild(parent, 'child', { thread: 1 });
  const temporary = await stage.spawn('temporary', { thread: 1, restart: 'temporary' });
  await parent.tell('exit');
  await stage.until('init parent', 2);
  for (const ref of [child, temporary])
    await expect(ref.ask('life')).rejects.toMatchObject({ code: 'ACTOR_STOPPED' });
  expect(stage.events.restart).toMatchObject([{ name: 'parent' }]);
});
