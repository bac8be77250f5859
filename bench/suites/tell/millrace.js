// A supervised actor with the default mailbox, on the system's one worker. `tell` resolves when the
// mailbox has room, not when the message is handled, so the final `ask` is what waits for them all.
import { actor, createSystem } from 'millrace/actors';

const counter = actor(import.meta.url, {
  init: () => ({ total: 0 }),
  on: {
    addNumber(state, amount) {
      state.total += amount;
    },
    addRecord(state, record) {
      state.total += record.amount;
    },
    total: (state) => state.total,
  },
});

export async function startCounter() {
  const system = await createSystem({ threads: 1 });
  const tree = await system.supervise({ strategy: 'one-for-one' });
  const ref = await tree.spawn(counter, undefined);
  return {
    send: (method, message) => ref.tell(method, message),
    total: () => ref.ask('total'),
    stop: () => system.stop(),
  };
}
