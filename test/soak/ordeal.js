/**
 * One seed: a random plan with a `stateDir` goes through throws, dead threads, power cuts, rescales,
 * stops and aborts, and must in the end have given what the naive model gives.
 */
import { deepStrictEqual, equal, ok } from 'node:assert';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { simulate } from 'millrace/testing';
import { faultsFrom, generate, randomFrom } from '../runtime/random-plans/generator.js';
import { newLedger } from '../runtime/random-plans/ledger.js';
import { randomPlan } from '../runtime/random-plans/pipeline.js';
import { PACED_STEPS } from '../runtime/random-plans/timed-steps.js';
import { calmRun, expectModel, lateOf, rowsOf, shortLetters } from '../runtime/random-plans/verdict.js';
import { afterSteps, Clients } from './clients.js';

const restart = { maxRestarts: 30, backoff: { min: 1, max: 1 } };
const BLOWS = ['operator', 'thread', 'process', 'process', 'process', 'rescale', 'rescale', 'stop', 'abort'];

/** Gives what happened on the way. If it throws, the message starts with the seed. */
export async function ordeal(seed) {
  const stateDir = mkdtempSync(join(tmpdir(), 'millrace-soak-'));
  const run = new Ordeal(seed, stateDir);
  try {
    await run.endure();
    await run.judge();
    return run.trace;
  } catch (cause) {
    const story = `after ${JSON.stringify(run.trace)}\nin ${JSON.stringify(run.plan.steps)}`;
    throw new Error(`seed ${seed}: ${cause.message}\n${story}`, { cause });
  } finally {
    await run.job?.abort();
    rmSync(stateDir, { recursive: true });
  }
}

class Ordeal {
  trace = [];
  commits = 0;

  constructor(seed, stateDir) {
    const random = randomFrom(~seed);
    const plan = generate(seed, 60);
    const ledgers = plan.outputs
      .filter(() => random.oneIn(2))
      .map((index) => [`out${index}`, newLedger(random.oneIn(3) ? [4 + random.below(20)] : [])]);
    const faults = faultsFrom(random, Array(random.below(3)).fill('throw'), 120);
    Object.assign(this, { seed, stateDir, random, plan });
    this.isPaced = plan.steps.some(({ kind }) => kind in PACED_STEPS);
    this.params = { plan, ...faults, ledgers: Object.fromEntries(ledgers) };
    this.clients = new Clients(plan.records, seed);
  }

  async endure() {
    const { random } = this;
    await this.start();
    for (let blows = 1 + random.below(6); blows > 0; blows--) {
      await this.wait();
      await this.strike(random.pick(BLOWS));
    }
    await this.finish();
    // A job that has finished has nothing more to give when it is started again.
    if (!random.oneIn(4)) return;
    await this.start();
    await this.finish();
  }

  async judge() {
    const { job, plan, params, clients, stateDir } = this;
    const { deadLetters, ...outputs } = clients.received;
    const ports = { ...outputs, ...(await rowsOf(job)) };
    const actual = { ports, late: lateOf(job), deadLetters: shortLetters(deadLetters) };
    expectModel(plan, actual, plan.hasTimedSteps ? await calmRun(plan) : undefined);
    for (const [name, ledger] of Object.entries(params.ledgers)) {
      equal(ledger.violation, undefined);
      deepStrictEqual(ledger.visible, outputs[name]);
    }
    const strays = readdirSync(stateDir).filter((name) => !/^commit$|\.txt$|\.log$|\.read$/.test(name));
    deepStrictEqual(strays, []);
  }

  /** As a new process would, with nothing but the directory. */
  async start() {
    const { random, stateDir, trace } = this;
    const options = { threads: random.below(4), store: random.oneIn(4) ? 'disk' : 'heap' };
    trace.push(options);
    const job = simulate(randomPlan, this.params, { ...options, seed: random.below(1e9), stateDir, restart });
    this.job = job;
    this.hasEnded = false;
    job.on('commit', ({ epoch }) => {
      trace.push(epoch);
      this.commits++;
    });
    job.on('warning', ({ code }) => trace.push(code));
    job.on('restart', ({ error }) => /process died/.test(error.message) && this.clients.forget());
    job.done.catch(() => {}).then(() => (this.hasEnded ||= this.job === job));
    // A rescale to the threads that it has does nothing but wait for the start.
    try {
      await job.rescale(options.threads);
    } catch (error) {
      if (error.code !== 'SINK_FAILED') throw error;
      return this.start();
    }
    this.clients.attach(job);
  }

  /** Lets a few commits pass, or none, and then some steps, so that blows land anywhere in an epoch. */
  async wait() {
    const { random, job } = this;
    if (this.isPaced) {
      await job.advance(random.below(12));
      // The blow may come while this time still passes.
      await Promise.race([job.advance(2), new Promise((resolve) => job.on('commit', resolve))]);
    }
    const commits = this.commits + random.pick([0, 0, 1, 1, 3]);
    for (let tries = 0; tries < 300 && this.commits < commits && !this.hasEnded; tries++)
      await afterSteps(job, 10);
    await afterSteps(job, random.below(random.pick([10, 60, 300])));
  }

  async strike(blow) {
    const { job, random, clients, plan } = this;
    const { threads } = job.stats();
    this.trace.push(blow);
    if (blow === 'operator') await job.crash({ operator: `step${random.below(plan.steps.length)}` });
    else if (blow === 'thread' && threads > 0) await job.crash({ thread: 1 + random.below(threads) });
    else if (blow === 'rescale') await this.asTimePasses(job.rescale(random.below(5)));
    else if (blow === 'process') {
      clients.freeze();
      await job.crash('process');
      if (!this.hasEnded) return clients.resume();
    } else if (blow === 'stop' || blow === 'abort') {
      clients.freeze();
      await this.asTimePasses(job[blow]());
    }
    if (!clients.isFrozen) return;
    await job.done.catch((error) => ok(error.code === 'ABORTED', error));
    clients.forget();
    await this.start();
  }

  /** A rescale or a stop waits for the records in a throttle, and those wait for the clock. */
  async asTimePasses(work) {
    let isOver = !this.isPaced;
    work.catch(() => {}).then(() => (isOver = true));
    for (let ms = 0; !isOver; ms++) {
      ok(ms < 60_000, 'the job hangs');
      await this.job.advance(1);
    }
    await work;
  }

  async finish() {
    const { job, clients } = this;
    // With nothing left to run, a job that has not ended never will.
    await job.advance('1m');
    ok(this.hasEnded, 'the job hangs');
    await job.done;
    await clients.finish();
  }
}
