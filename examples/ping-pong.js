// Two actors, each on its own thread, hit a ball back and forth. Run: node examples/ping-pong.js
import { actor, createSystem } from 'millrace/actors';

const HITS = 1000;

const player = actor(import.meta.url, {
  on: {
    async ball(_state, { hits, from, umpire }, { self }) {
      if (hits === HITS) await umpire.tell('over', hits);
      else await from.tell('ball', { hits: hits + 1, from: self, umpire });
    },
  },
});

// The umpire runs on the calling thread, so its argument is not copied and may be a function.
const referee = actor(import.meta.url, {
  init: (onOver) => ({ onOver }),
  on: { over: (state, hits) => state.onOver(hits) },
});

const system = await createSystem({ threads: 2 });
const tree = await system.supervise();
const ping = await tree.spawn(player, undefined, { name: 'ping' });
const pong = await tree.spawn(player, undefined, { name: 'pong' });

let onOver;
const over = new Promise((resolve) => {
  onOver = resolve;
});
const umpire = await tree.spawn(referee, onOver, { thread: 0 });

console.log(`ping is on thread ${ping.thread}, and pong on thread ${pong.thread}.`);
await ping.tell('ball', { hits: 1, from: pong, umpire });
console.log(`The rally ended after ${await over} hits.`);
await system.stop();
