import { threadId } from 'node:worker_threads';
import { MillraceError } from 'millrace/actors';
import { describe, expect, test } from 'vitest';
import { counter, Money, OnlyHere, probe } from './fixtures/actors.js';
import { range, statsWhen, useStage } from './fixtures/stage.js';

describe.each([0, 2])('on %i threads', (threads) => {
  const stage = useStage(threads);

  describe('tell and ask', () => {
    test('an ask sees the effect of the tell before it', async () => {
      const ref = await stage.tree.spawn(counter, 0, { mailbox: { capacity: 100 } });
      await ref.tell('add', 5);
      expect(await ref.ask('read')).toBe(5);
    });

    test('actors are spread over the workers, unless they are given a thread', async () => {
      const refs = [await stage.spawn('a'), await stage.spawn('b'), await stage.spawn('c', { thread: 0 })];
      expect(refs.map((ref) => ref.thread)).toEqual(threads ? [1, 2, 0] : [0, 0, 0]);
      const ids = await Promise.all(refs.map((ref) => ref.ask('where')));
      expect(new Set(ids).size).toBe(threads + 1);
      expect(ids[2]).toBe(threadId);
    });

    test('an async handler ends before the next message begins', async () => {
      const ref = await stage.spawn('a');
      for (const i of range(20)) void ref.tell('keepSlowly', i);
      expect(await ref.ask('seen')).toEqual(range(20).flatMap((i) => [`begin ${i}`, `end ${i}`]));
    });

    test.each([1, 3, 64])('four senders each keep their order in a mailbox of %i', async (capacity) => {
      const to = await stage.spawn('to', { mailbox: { capacity } });
      const names = ['a', 'b', 'c', 'd'];
      const senders = await Promise.all(
        names.map((name, i) => stage.spawn(name, { thread: i % (threads + 1) })),
      );
      await Promise.all(senders.map((ref) => ref.ask('flood', { to, count: 100 }, { timeout: Infinity })));
      const seen = await to.ask('seen');
      for (const name of names)
        expect(seen.filter(([from]) => from === name).map(([, i]) => i)).toEqual(range(100));
    });

    test('a ref works wherever a message takes it', async () => {
      const [a, b] = [await stage.spawn('a'), await stage.spawn('b')];
      const total = await stage.tree.spawn(counter, 7, { thread: 0 });
      const message = { to: total, type: 'read' };
      expect(await a.ask('relay', { to: b, type: 'relay', message })).toBe(7);
      const self = await a.ask('self');
      expect([self.id, self.name, await self.ask('life')]).toEqual([a.id, 'a', 1]);
    });

    test('buffers, maps and registered classes come back as they went', async () => {
      const ref = await stage.spawn('a');
      const message = { bytes: Buffer.from('abc'), prices: new Map([[1n, new Money(5)]]), at: new Date(3) };
      expect(await ref.ask('echo', message)).toStrictEqual(message);
    });

    test('an ask that times out names the actor and the message, and the actor goes on', async () => {
      const ref = await stage.spawnHeld('slow');
      const error = await ref.ask('life', undefined, { timeout: '1ms' }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(MillraceError);
      expect(error).toMatchObject({
        code: 'TIMEOUT',
        message: 'actor "slow" did not answer "life" within 1ms',
      });
      stage.release('slow');
      expect(await ref.ask('life')).toBe(1);
    });

    test('a thrown error keeps its class, name, code, cause, stack and fields', async () => {
      const ref = await stage.spawn('a');
      const asked = await ref.ask('crashRichly').catch((error) => error);
      const [restart] = await stage.heard('restart');
      for (const error of [asked, restart.error]) {
        expect(error).toBeInstanceOf(RangeError);
        expect(error).toMatchObject({ name: 'QuotaError', code: 'E_QUOTA', message: 'too far', limit: 7 });
        expect(error.cause).toEqual(new TypeError('the root'));
        expect(error.stack).toContain('richError');
      }
    });

    test('a message without a handler is refused without a restart', async () => {
      const ref = await stage.spawn('a');
      await expect(ref.ask('toString')).rejects.toMatchObject({ code: 'UNKNOWN_MESSAGE' });
      await ref.tell('nothing', 1);
      expect(await stage.heard('dead-letter')).toEqual([
        { actor: 'a', type: 'nothing', message: 1, reason: 'rejected' },
      ]);
      expect(await ref.ask('life')).toBe(1);
    });

    test('an actor that always has mail leaves turns for the others on its thread', async () => {
      const thread = Math.min(threads, 1);
      const [busy, other] = [await stage.spawn('busy', { thread }), await stage.spawn('other', { thread })];
      await busy.tell('spin');
      for (const i of range(5)) expect(await other.ask('echo', i)).toBe(i);
    });

    test.each(['stopped', 'fail', 'drop-newest'])(
      'sending in a loop to a target that takes nothing (%s) starves nobody',
      async (kind) => {
        const thread = Math.min(threads, 1);
        const overflow = kind === 'stopped' ? 'wait' : kind;
        const target = await stage.spawnHeld('target', { thread, mailbox: { capacity: 1, overflow } });
        if (kind === 'stopped') {
          stage.release('target');
          await target.stop();
        }
        const [pest, other] = [await stage.spawn('pest', { thread }), await stage.spawn('other', { thread })];
        await pest.tell('pester', target);
        await stage.until('pestering pest');
        expect(await other.ask('life')).toBe(1);
        await pest.stop();
        stage.release('target');
      },
    );
  });

  describe('a full mailbox', () => {
    test.each([1, 2, 7, 100])(
      'lets exactly %i tells resolve, and the rest once there is room',
      async (capacity) => {
        const ref = await stage.spawnHeld('a', { mailbox: { capacity } });
        let resolved = 0;
        const tells = range(capacity + 5).map((i) => ref.tell('keep', i).then(() => resolved++));
        await tells[capacity - 1];
        expect(await statsWhen(ref, ({ waiting }) => waiting > 0)).toMatchObject({
          size: capacity,
          capacity,
        });
        expect(resolved).toBe(capacity);
        stage.release('a');
        await Promise.all(tells);
        expect(await ref.ask('seen')).toEqual(range(capacity + 5));
      },
    );

    test('holds no more than its capacity with a sender on every thread', async () => {
      const to = await stage.spawnHeld('to', { mailbox: { capacity: 10 } });
      const senders = await Promise.all(
        range(3).map((i) => stage.spawn(`s${i}`, { thread: i % (threads + 1) })),
      );
      const floods = senders.map((ref) => ref.ask('flood', { to, count: 50 }, { timeout: Infinity }));
      expect(await statsWhen(to, ({ waiting }) => waiting === 3)).toMatchObject({ size: 10 });
      stage.release('to');
      await Promise.all(floods);
      expect(await to.ask('seen')).toHaveLength(150);
    });

    test.each([
      ['drop-newest', [0, 1, 2], [3, 4]],
      ['drop-oldest', [2, 3, 4], [0, 1]],
    ])('with %s keeps %j and reports the others', async (overflow, kept, dropped) => {
      const ref = await stage.spawnHeld('a', { mailbox: { capacity: 3, overflow } });
      for (const i of range(5)) await ref.tell('note', i);
      expect(await stage.heard('dead-letter', 2)).toEqual(
        dropped.map((message) => ({ actor: 'a', type: 'note', message, reason: 'dropped' })),
      );
      expect(await ref.stats()).toMatchObject({ size: 3, dropped: 2 });
      stage.release('a');
      await stage.until('note a', 3);
      expect(await ref.ask('seen')).toEqual(kept);
    });

    test.each(['fail', 'drop-newest'])('with %s rejects an ask', async (overflow) => {
      const ref = await stage.spawnHeld('a', { mailbox: { capacity: 1, overflow } });
      await ref.tell('keep', 0);
      await expect(ref.ask('life')).rejects.toMatchObject({ code: 'MAILBOX_FULL' });
      stage.release('a');
    });

    test('with fail rejects exactly the tells that do not fit', async () => {
      const ref = await stage.spawnHeld('a', { mailbox: { capacity: 2, overflow: 'fail' } });
      const outcomes = await Promise.allSettled(range(4).map((i) => ref.tell('note', i)));
      expect(outcomes.map(({ reason }) => reason?.code)).toEqual([
        undefined,
        undefined,
        'MAILBOX_FULL',
        'MAILBOX_FULL',
      ]);
      stage.release('a');
      await stage.until('note a', 2);
      expect(await ref.ask('seen')).toEqual([0, 1]);
    });

    test('is bounded by bytes too, but takes one message that is larger than the bound', async () => {
      const ref = await stage.spawnHeld('a', { mailbox: { bytes: 1000 } });
      const sizes = [300, 300, 300, 300, 5000, 1];
      const tells = sizes.map((size) => ref.tell('keep', Buffer.alloc(size)));
      expect(await statsWhen(ref, ({ waiting }) => waiting > 0)).toMatchObject({ size: 3, bytes: 900 });
      stage.release('a');
      await Promise.all(tells);
      expect((await ref.ask('seen')).map(({ length }) => length)).toEqual(sizes);
    });

    test('lets a stop pass, which turns queued and waiting messages into dead letters', async () => {
      const ref = await stage.spawn('a', { mailbox: { capacity: 2 } });
      const held = ref.ask('awaitSignal').catch((error) => error.code);
      await stage.until('held a');
      const tells = range(50).map((i) => ref.tell('keep', i));
      const asked = ref.ask('life').catch((error) => error.code);
      await Promise.all([ref.stop(), ...tells]);
      expect([await held, await asked]).toEqual(['ACTOR_STOPPED', 'ACTOR_STOPPED']);
      const dead = await stage.heard('dead-letter', 51);
      expect(dead.map(({ message }) => message)).toEqual([...range(50), undefined]);
      await expect(ref.stats()).rejects.toMatchObject({ code: 'ACTOR_STOPPED' });
    });
  });

  test('unknown and ill-typed options are refused by name', async () => {
    const ref = await stage.spawn('a');
    const refusals = [
      [() => stage.system.supervise({ stratgy: 1 }), 'supervise: unknown option "stratgy"'],
      [() => stage.system.supervise({ restart: 'permanent' }), 'unknown option "restart"'],
      [() => stage.tree.supervise({ within: '5 s' }), "within must be a duration such as '10s', got '5 s'"],
      [() => stage.tree.supervise({ backoff: { min: 5, max: 1 } }), 'backoff.max must be no less than'],
      [() => stage.spawn('b', { mailbox: { size: 1 } }), 'spawn: unknown option "mailbox.size"'],
      [() => stage.spawn('b', { mailbox: { capacity: 0 } }), 'mailbox.capacity must be a whole number'],
      [() => stage.spawn('b', { thread: threads + 1 }), `thread must be a whole number from 0 to ${threads}`],
      [() => stage.tree.spawn({}), 'must be what actor() returned'],
      [() => ref.ask('life', undefined, { timeOut: 1 }), 'ask: unknown option "timeOut"'],
      [() => stage.system.stop({ force: true }), 'stop: unknown option "force"'],
      [async () => stage.system.on('restarted', () => {}), 'the event must be one of'],
    ];
    for (const [call, text] of refusals) {
      await expect(call()).rejects.toMatchObject({
        code: 'INVALID_OPTION',
        message: expect.stringContaining(text),
      });
    }
    expect(await ref.ask('misuse', ['after', 'soon', 'note'])).toContain('the delay must be a duration');
    expect(await ref.ask('misuse', ['after', 1, 'nothing'])).toContain('the message type must be one of');
    expect(await ref.ask('misuse', ['watch', 1, 'note'])).toContain('must be a ref');
  });
});

describe('what cannot cross threads', () => {
  const stage = useStage(2);
  const notCloneable = (text) => ({ code: 'NOT_CLONEABLE', message: expect.stringContaining(text) });

  test('is refused by its field in a message, a reply and the argument of init', async () => {
    class Secret {}
    const ref = await stage.spawn('a');
    await expect(ref.tell('keep', { a: [new Secret()] })).rejects.toMatchObject(
      notCloneable('"a[0]" is an instance of Secret'),
    );
    await expect(ref.ask('aFunction')).rejects.toMatchObject(notCloneable('"callback" is a function'));
    await expect(stage.tree.spawn(probe, { log() {} }, { name: 'b' })).rejects.toMatchObject(
      notCloneable(`spawn: the argument can't cross threads: field "log" is a function`),
    );
    expect(await ref.ask('life')).toBe(1);
  });

  test.each([
    ['holds a class that only the sender has registered', () => new OnlyHere()],
    ['only a real clone refuses', () => Object.assign([], { callback() {} })],
  ])('fails alone when a message %s', async (_, spoiled) => {
    const ref = await stage.spawn('a');
    for (const i of range(40)) void ref.tell('keep', i % 20 === 0 ? spoiled() : i);
    await expect(ref.ask('echo', spoiled())).rejects.toMatchObject(notCloneable('"echo" to actor "a"'));
    expect(await ref.ask('seen')).toEqual(range(40).filter((i) => i % 20 !== 0));
    expect(await stage.heard('warning', 2)).toMatchObject([notCloneable('"keep"'), notCloneable('"keep"')]);
    expect(await stage.heard('dead-letter', 2)).toMatchObject([
      { reason: 'rejected' },
      { reason: 'rejected' },
    ]);
  });

  test('does not harm the calling thread when only a worker has registered the class', async () => {
    const [there, here] = [await stage.spawn('there'), await stage.spawn('here', { thread: 0 })];
    await expect(there.ask('unknownClass')).rejects.toMatchObject(
      notCloneable('OnlyThere is not registered'),
    );
    await there.ask('tellUnknownClass', here);
    expect(await stage.heard('warning')).toMatchObject([notCloneable('OnlyThere is not registered')]);
    expect(await stage.heard('dead-letter')).toMatchObject([{ actor: 'here' }]);
  });

  test('does not keep an error or a dead letter from arriving', async () => {
    const ref = await stage.spawn('a', { thread: 1 });
    await expect(ref.ask('crashWithUnknownClasses')).rejects.toMatchObject({
      message: 'strange',
      detail: {},
    });
    expect(await stage.heard('restart')).toMatchObject([{ error: { message: 'strange' } }]);
    const gone = await stage.spawn('gone', { thread: 1 });
    await gone.stop();
    await ref.ask('tellUnknownClass', gone);
    expect(await stage.heard('dead-letter')).toEqual([
      { actor: 'gone', type: 'keep', message: {}, reason: 'stopped' },
    ]);
  });
});
