// A whole program: imports millrace, starts two threads, and prints each result.
import { wordCount } from './word-count.js';

const job = await wordCount.start(undefined, { threads: 2 });
for await (const { key, value } of job.outputs.counts) console.log(`${key}: ${value}`);
