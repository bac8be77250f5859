import { expectTypeOf, test } from 'vitest';
import {
  actor,
  type Context,
  createSystem,
  type Ref,
  type Stopped,
  type Tree,
} from '../../src/entry/actors.js';

declare const tree: Tree;

const counter = actor(import.meta.url, {
  init: (start: number) => ({ total: start }),
  on: {
    add(state, n: number) {
      state.total += n;
    },
    read: (state) => state.total,
  },
});

test('messages, replies and the argument of init are inferred', async () => {
  const system = await createSystem({ threads: 2 });
  const tree = await system.supervise({ strategy: 'one-for-one', maxRestarts: 3, within: '5s' });
  const ref = await tree.spawn(counter, 0, { mailbox: { capacity: 100 } });
  expectTypeOf(ref.tell('add', 5)).toEqualTypeOf<Promise<void>>();
  expectTypeOf(ref.ask('read')).toEqualTypeOf<Promise<number>>();
  expectTypeOf(ref.ask('read', undefined, { timeout: '1s' })).toEqualTypeOf<Promise<number>>();
  expectTypeOf(ref).toExtend<Ref<{ add(n: number): void; read(): number }>>();
  // @ts-expect-error The message is a number.
  ref.tell('add', '5');
  // @ts-expect-error The message is required.
  ref.tell('add');
  // @ts-expect-error There is no such message.
  ref.ask('reed');
  // @ts-expect-error The argument is a number.
  tree.spawn(counter, 'zero');
  // @ts-expect-error The argument is required.
  tree.spawn(counter);
  // @ts-expect-error That is no duration.
  system.supervise({ within: '5 secs' });
  system.on('restart', ({ error }) => expectTypeOf(error).toBeUnknown());
});

test('async functions are unwrapped, and a handler may use its context', async () => {
  const store = actor(import.meta.url, {
    init: async () => new Map<string, number>(),
    on: {
      get: async (state, key: string) => state.get(key),
      first: (state, limit?: number) => [...state.keys()].slice(0, limit),
      async child(_state, _message: undefined, context) {
        expectTypeOf(context).toEqualTypeOf<Context>();
        return context.spawn(counter, 1);
      },
    },
    stop: (state) => expectTypeOf(state).toEqualTypeOf<Map<string, number>>(),
  });
  const ref = await tree.spawn(store);
  expectTypeOf(await ref.ask('get', 'a')).toEqualTypeOf<number | undefined>();
  expectTypeOf(await ref.ask('first')).toEqualTypeOf<string[]>();
  expectTypeOf(await (await ref.ask('child')).ask('read')).toEqualTypeOf<number>();
});

test('an actor needs no init, and a handler may ignore its message', async () => {
  const ref = await tree.spawn(
    actor(import.meta.url, {
      on: { double: (_, n: number) => n * 2, quit: (_, __, context) => context.stop() },
    }),
  );
  expectTypeOf(await ref.ask('double', 2)).toEqualTypeOf<number>();
  expectTypeOf(ref.tell('quit')).toEqualTypeOf<Promise<void>>();
});

test('an actor that refers to its own kind states its protocol and state', async () => {
  interface Player {
    hit(from: Ref<Player>): void;
    left(news: Stopped): void;
    score(): number;
  }
  const player = actor<Player, { hits: number }>(import.meta.url, {
    init: (hits: number) => ({ hits }),
    on: {
      async hit(state, from, context) {
        expectTypeOf(state).toEqualTypeOf<{ hits: number }>();
        expectTypeOf(from).toEqualTypeOf<Ref<Player>>();
        context.watch(from, 'left');
        context.after('1s', 'hit', from);
        // @ts-expect-error A hit needs a ref.
        context.after('1s', 'hit', 1);
        await from.tell('hit', context.self);
      },
      left: () => {},
      score: (state) => state.hits,
    },
  });
  expectTypeOf(await tree.spawn(player, 0)).toEqualTypeOf<Ref<Player>>();

  // @ts-expect-error A handler is missing.
  actor<Player, object>(import.meta.url, { on: { score: () => 1 } });
});

test('an actor that states its protocol may state its argument too', async () => {
  const named = actor<{ name(): string }, { name: string }, string>(import.meta.url, {
    init: (name) => ({ name }),
    on: { name: (state) => state.name },
  });
  expectTypeOf(await (await tree.spawn(named, 'ada')).ask('name')).toEqualTypeOf<string>();
  // @ts-expect-error The argument is a string.
  tree.spawn(named, 1);
});
