import { ok } from 'node:assert';
import { setImmediate as nextTurn } from 'node:timers/promises';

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
  #isActive = false;
  #work = [];

  constructor(records, random) {
    this.records = records;
    this.random = random;
  }

  attach(job) {
    this.job = job;
    this.resume();
    for (const [name, output] of Object.entries(job.outputs)) this.#begin(this.#read(job, name, output));
  }

  freeze() {
    this.isFrozen = true;
    this.#sending++;
  }

  forget() {
    this.#life++;
  }

  resume() {
    this.isFrozen = false;
    if (this.job.inputs.input) this.#begin(this.#send(this.job));
  }

  takeActivity() {
    const wasActive = this.#isActive;
    this.#isActive = false;
    return wasActive;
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
    const lag = this.random.pick([1, 20, 200]);
    while (this.job === job) {
      if (this.isFrozen) {
        await nextTurn();
        continue;
      }
      const { done, value } = await batches.next();
      if (done) return;
      const life = this.#life;
      for (let turns = this.random.below(lag); turns > 0 || this.isFrozen; turns--) await nextTurn();
      this.#isActive = true;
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
      this.#isActive = true;
    }
    if (sending === this.#sending) await job.inputs.input.end();
  }
}
