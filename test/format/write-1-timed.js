// How `format-1-timed` was made: run this file with the directory's path. It is never made again.
import { events, FIRST_RUN, program } from './program-1-timed.js';

const job = await program.start(undefined, { stateDir: process.argv[2], threads: 0 });
await job.inputs.pushed.sendAll(events.slice(0, FIRST_RUN));
await job.stop();
