import { ok } from 'node:assert';
import { randomFrom } from '../runtime/random-plans/generator.js';

export const afterSteps = (job, count) => job[Symbol.for('millrace.afterSteps')](count);

const ENDED = ['THREAD_DIED', 'ABORTED', 'INPUT_CLOSED'];

/** The sender and the slow readers around a job. They die with its process, and go on from what it says. */
export class Clients {
  /** For each output, the records of the batches that its reader finished. */
  received = {};
  isFrozen = false;
  #acknowledged = 0;
  /** Counts the deaths, so that a reader can tell that the batch in its hand is lost. */
  #life = 0;
  #sending = 0;
  #thawed;
  #thaw;
  #work = [];

  constructor(records, seed) {
    this.records = records;
    this.seed = seed;
  }

  attach(job) {
    this.job = job;
    this.resume();
    for (const [name, output] of Object.entries(job.outputs)) this.#begin(this.#read(job, name, output));
  }

  freeze() {
    this.isFrozen = true;
    this.#thawed = new Promise((resolve) => {
      this.#thaw = resolve;
    });
    this.#sending++;
  }

  forget() {
    this.#life++;
  }

  resume() {
    this.isFrozen = false;
    this.#thaw?.();
    if (this.job.inputs.input) this.#begin(this.#send(this.job));
  }

  finish() {
    return Promise.all(this.#work.splice(0));
  }

  #begin(work) {
    const watched = work.catch((error) => ok(ENDED.includes(error.code), error));
    watched.catch(() => {});
    this.#work.push(watched);
  }

  async #read(job, name, output) {
    this.received[name] ??= [];
    const batches = output.batches();
    const random = randomFrom(this.seed + this.#work.length);
    const lag = random.pick([1, 20, 200]);
    while (this.job === job) {
      const { done, value } = await batches.next();
      if (done) return;
      const life = this.#life;
      await afterSteps(job, random.below(lag));
      while (this.isFrozen) await this.#thawed;
      if (life === this.#life) this.received[name].push(...value);
    }
  }

  /** A send that was not acknowledged may have committed, so it goes on from the job's own count. */
  async #send(job) {
    const sending = this.#sending;
    const committed = job.stats().sources[0].records;
    const mayEndEarly = job.stats().operators.some(({ kind }) => kind === 'take');
    ok(committed >= this.#acknowledged || mayEndEarly, 'an acknowledged record is lost');
    for (let next = committed; next < this.records.length && sending === this.#sending; next++) {
      const until = this.records[next].v % 5 === 0 ? 'committed' : 'accepted';
      await job.inputs.input.send(this.records[next], { until });
      if (until === 'committed') this.#acknowledged = next + 1;
    }
    if (sending === this.#sending) await job.inputs.input.end();
  }
}
