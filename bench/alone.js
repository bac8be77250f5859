// Runs one contestant once, in this process, and prints its result as a line of JSON. The harness
// starts this for each measurement. It is also the way to profile:
//
//   node --cpu-prof bench/alone.js main/1000-keys --only millrace
import { readCommandLine } from './harness/command-line.js';
import { findContests } from './harness/contests.js';

const USAGE = 'node bench/alone.js suite[/contest] --only contestant [--lines N]';

const { contestant, lines } = await readCommandLine(USAGE, async (names, { only, lines }) => {
  const contests = await findContests(names, only);
  const choices = contests.flatMap(({ id, contestants }) =>
    Object.entries(contestants).map(([name, run]) => ({ label: `${id} --only ${name}`, run })),
  );
  if (choices.length > 1) {
    throw new Error(`choose one of:\n${choices.map(({ label }) => `  ${label}`).join('\n')}`);
  }
  return { contestant: choices[0].run, lines };
});

console.log(JSON.stringify(await contestant(lines)));
