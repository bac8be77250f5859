// A supervisor restarts an actor after a throw, and after its thread dies. Run: node examples/supervisor.js
import { actor, createSystem } from 'millrace/actors';

const parser = actor(import.meta.url, {
  init: () => ({ parsed: 0 }),
  on: {
    parse: (state, text) => ({ value: JSON.parse(text), parsedSinceStart: ++state.parsed }),
    die: () => process.exit(1), // In a worker, this ends only the thread.
  },
});

const system = await createSystem({ threads: 1 });
system.on('restart', ({ name, error, delayMs }) =>
  console.log(`  ${name} restarts in ${delayMs}ms: ${error.message}`),
);
system.on('warning', ({ code }) => console.log(`  warning: ${code}`));

const tree = await system.supervise({ maxRestarts: 3, within: '5s', backoff: { min: '10ms', max: '1s' } });
const ref = await tree.spawn(parser, undefined, { name: 'parser' });

for (const [type, text] of [
  ['parse', '1'],
  ['parse', '2'],
  ['parse', '{oops'],
  ['parse', '3'],
  ['die'],
  ['parse', '4'],
]) {
  console.log(type, text ?? '');
  console.log(
    ' ',
    await ref.ask(type, text).catch((error) => `the ask fails with ${error.code ?? error.name}`),
  );
}
await system.stop();
