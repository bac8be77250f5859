/** The actor that decides what enters the job, in which order, and where each epoch ends. */
import type { Behavior, Letter } from '../actors/behavior.js';
import type { ActorContext } from '../actors/context.js';
import { STALL_MS } from '../actors/mailbox.js';
import { MillraceError } from '../core/errors.js';
import type { Cancel } from '../core/platform.js';
import { StateLogs } from '../state/commits/state-logs.js';
import { BlockIssuer } from './block-issuer.js';
import type { Place } from './dataflow/batch.js';
import type { Post, SequencerMail, Stamped } from './dataflow/mail.js';
import { postFrom } from './dataflow/stage-actor.js';
import type { Vertex } from './dataflow/topology.js';
import { Demand } from './demand.js';
import { ClosingEpoch } from './epoch.js';
import { InputFeed } from './feeds/input-feed.js';
import { ReaderFeed } from './feeds/reader-feed.js';
import { HeldFailures } from './held-failures.js';
import type { JobState } from './job-state.js';
import { sizeUpTo } from './pace.js';

/** How long an epoch lasts under load. */
const EPOCH_MS = 100;

/** The next epoch runs while a commit is being made, but only for this long, as it all waits in memory. */
const SLOW_COMMIT_MS = 1000;

const STEP: Letter = { type: 'step', message: undefined };

class Sequencer {
  private readonly generation: number;
  private readonly post: Post;
  private readonly issuer: BlockIssuer;
  private readonly demand: Demand;
  private readonly logs: readonly StateLogs[];
  private hasNews = true;
  private opensWithBarrier: boolean;
  private nextSource = 0;
  private readonly failures: HeldFailures;
  /** A source that could not be read. It fails the job once what it gave before is committed. */
  private failure: { readonly place: Place; readonly error: unknown } | undefined;

  private closing: ClosingEpoch | undefined;
  private committing: 'no' | 'yes' | 'slowly' = 'no';
  private blocksInEpoch = 0;
  /** Set when the open epoch has lasted long enough, or the clock has made something due. */
  private epochIsDue = false;
  private cancelEpochTimer: Cancel | undefined;
  private cancelWakeTimer: Cancel | undefined;
  private cancelStallTimer: Cancel | undefined;

  constructor(
    readonly job: JobState,
    private readonly context: ActorContext,
  ) {
    const { topology, sources, tuning } = job;
    this.generation = job.generation;
    this.post = postFrom(context, this.generation);
    this.failures = new HeldFailures(topology);
    this.issuer = new BlockIssuer(topology, sources, this.post, context.host.clock, () => job.now(), tuning);
    this.demand = new Demand(job, this.post);
    this.logs = job.nodes.map(({ id }) => new StateLogs(job.storage.store.logs, job.saved[id]?.stores));
    // A barrier has operators restore their state, pass on their watermarks, and tell of their timers.
    this.opensWithBarrier =
      job.needsOpeningCommit || topology.vertices.some(({ stage }) => stage.startsFinished);
    for (const { feed, vertex } of sources) {
      if (feed instanceof ReaderFeed)
        feed.start(this.post, Math.ceil(vertex.threads.length / feed.readers.length) + 1);
    }
    job.onNews = () => this.wake();
    job.generationStart.notify();
  }

  control({ generation, mail }: Stamped<SequencerMail>): void {
    if (generation !== this.generation) return;
    switch (mail.kind) {
      case 'offer':
        (this.job.sources[mail.source].feed as ReaderFeed).put(mail.reader, mail.offer);
        break;
      case 'done':
        this.issuer.done(mail.block);
        break;
      case 'chunk':
        this.closing?.addChunk(mail);
        return;
      case 'saved':
        this.closing?.add(mail);
        if (!this.closing?.isComplete) return;
        break;
      case 'finished':
        this.demand.finished.add(mail.vertex);
        break;
      case 'failed':
        this.failures.add(mail);
        break;
      case 'halted':
        this.failures.noteHalted(mail.block, mail.actor);
    }
    this.wake();
  }

  next(): Letter | undefined {
    if (!this.hasNews) return undefined;
    this.hasNews = false;
    return STEP;
  }

  step(): void {
    const { job } = this;
    if (job.hasEnded) return;
    for (const { port } of job.ports) if (port.failure) throw port.failure;
    if (this.closing?.isComplete && this.committing === 'no') this.commit(this.closing);
    if (this.opensWithBarrier) this.sendBarrier('nothing', false);
    const inDemand = this.demand.update();
    if (inDemand) this.forgetFailuresOutside(inDemand);
    if (this.failures.isEmpty && !this.closing?.setup.isLast && this.committing !== 'slowly') {
      const isIdle = this.failure !== undefined || job.onPaused !== undefined || this.admit(inDemand);
      job.isBacklogged = !isIdle;
      if (!this.closing) this.considerBarrier(isIdle);
    }
    this.failInTurn();
  }

  private wake(): void {
    this.hasNews = true;
    this.context.wake();
  }

  /** Lets blocks in, from each source in turn. True if it stopped for want of blocks, not of room. */
  private admit(inDemand: Set<Vertex> | undefined): boolean {
    const { job, issuer } = this;
    const { sources } = job;
    const isPaused = job.ports.some(({ port }) => port.isFull) && !job.isWindingDown;
    for (let idle = 0; idle < sources.length && !this.failure; ) {
      if (issuer.inFlight >= issuer.pace.window || this.hasPassedSetback()) return false;
      const index = this.nextSource++ % sources.length;
      idle = this.admitFrom(index, inDemand?.has(sources[index].vertex) ?? true, isPaused) ? 0 : idle + 1;
    }
    return (
      isPaused || !sources.some((source) => !source.hasEnded && source.mayBegin && source.feed.isFlowing)
    );
  }

  private admitFrom(index: number, isInDemand: boolean, isPaused: boolean): boolean {
    const { job, issuer } = this;
    const source = job.sources[index];
    const { feed, progress } = source;
    if (feed instanceof InputFeed) feed.releaseWaiters();
    if (source.hasEnded) return false;
    if (!isInDemand) {
      // The end goes through the job like any other, so that windows close on what was read.
      issuer.issue(index, { kind: 'end', partition: progress.findIndex(({ ended }) => !ended) });
      this.blocksInEpoch++;
      return true;
    }
    if (!source.mayBegin) return false;
    const start = { source: index, partition: 0, offset: progress[0].offset };
    if (isPaused && !(feed instanceof InputFeed && start.offset < feed.flushing)) return false;

    // A reader's blocks are cut before they get here, so it minds the setback itself.
    const size =
      feed instanceof ReaderFeed ? issuer.pace.size : sizeUpTo(job.setback?.place, start, issuer.pace.size);
    const offer = feed.next(size, progress);
    if (!offer) return false;
    if (offer.kind === 'failure') {
      const place = { source: index, partition: offer.partition, offset: progress[offer.partition].offset };
      this.failure = { place, error: offer.error };
      return false;
    }
    issuer.issue(index, offer);
    this.blocksInEpoch++;
    return true;
  }

  /** What nobody wants can't fail the job. */
  private forgetFailuresOutside(inDemand: Set<Vertex>): void {
    const { sources } = this.job.topology;
    this.failures.keepOnly(inDemand);
    if (this.failure && !inDemand.has(sources[this.failure.place.source])) this.failure = undefined;
  }

  /** True if the open epoch has got past the last failure, and so should commit before the next one. */
  private hasPassedSetback(): boolean {
    const { setback } = this.job;
    if (
      !setback ||
      this.blocksInEpoch === 0 ||
      (this.closing && setback.isPassedBy(this.closing.setup.progress))
    )
      return false;
    return setback.isPassedBy(this.job.progress());
  }

  private considerBarrier(isIdle: boolean): void {
    const { job, issuer } = this;
    const hasEnded = job.sources.every((source) => source.hasEnded);
    if (job.onPaused && !this.failure) {
      if (this.blocksInEpoch > 0 || job.epoch === 0) this.sendBarrier('nothing', false);
      else job.onPaused();
    } else if (
      !this.failure &&
      (hasEnded || (job.isWindingDown && isIdle && job.sources.every((source) => source.mayBegin)))
    ) {
      this.sendBarrier(hasEnded || job.stopping?.windows === 'emit' ? 'job' : 'nothing', true);
    } else if (
      this.epochIsDue ||
      (this.blocksInEpoch > 0 && ((isIdle && issuer.inFlight <= 1) || this.isUrgent()))
    ) {
      this.sendBarrier('nothing', false);
    } else if (this.blocksInEpoch > 0) {
      this.cancelEpochTimer ??= this.context.timer(EPOCH_MS, () => this.endEpochSoon());
    }
  }

  private isUrgent(): boolean {
    const { job } = this;
    const completesFlush = job.sources.some(
      ({ feed, progress, committed }) =>
        feed instanceof InputFeed &&
        feed.flushing <= progress[0].offset &&
        feed.flushing > committed[0].offset,
    );
    return (
      completesFlush ||
      this.failure !== undefined ||
      this.hasPassedSetback() ||
      this.blocksInEpoch >= job.tuning.maxEpochBlocks() ||
      job.ports.some(({ port }) => port.wantsCommit)
    );
  }

  private endEpochSoon(): void {
    this.epochIsDue = true;
    this.wake();
  }

  private sendBarrier(ends: 'nothing' | 'job', isLast: boolean): void {
    const { job } = this;
    this.cancelEpochTimer?.();
    this.cancelEpochTimer = undefined;
    const closing = new ClosingEpoch({
      epoch: job.epoch + 1,
      barrier: this.issuer.issueBarrier(ends),
      progress: job.progress(),
      hasBlocks: this.blocksInEpoch > 0,
      isLast,
      topology: job.topology,
      logs: this.logs,
    });
    const why = this.opensWithBarrier ? ' to restore its state' : '';
    this.closing = closing;
    this.blocksInEpoch = 0;
    this.epochIsDue = this.opensWithBarrier = false;
    this.cancelStallTimer = this.context.timer(STALL_MS, () => {
      // A stuck callback holds up all actors on its thread, so the first of them may not be to blame.
      const operator = (job.counters.runningVertex() ?? closing.laggard)?.node.name;
      const message = `job "${job.name}" has waited ${STALL_MS / 1000}s for operator "${operator}"${why}`;
      job.events.warn(new MillraceError('STALLED', message, { operator }));
    });
    this.wake();
  }

  private commit(epoch: ClosingEpoch): void {
    this.committing = 'yes';
    this.cancelStallTimer?.();
    const cancelSlowTimer = this.context.timer(SLOW_COMMIT_MS, () => {
      this.committing = 'slowly';
    });
    this.cancelWakeTimer?.();
    if (epoch.wakeAt < Infinity) {
      const wait = (): void => {
        const leftMs = epoch.wakeAt - this.job.now();
        if (leftMs > 0) this.cancelWakeTimer = this.context.timer(leftMs, wait);
        else this.endEpochSoon();
      };
      wait();
    }
    this.job.commit(epoch).then(
      () => {
        this.closing = undefined;
        this.committing = 'no';
        cancelSlowTimer();
        this.wake();
      },
      (error) => this.context.fail(error),
    );
  }

  private failInTurn(): void {
    const oldest = Math.min(this.issuer.oldest, this.closing?.setup.barrier.number ?? Infinity);
    const due = this.failures.due(oldest);
    if (due) {
      this.job.failedAt = due.place;
      this.post(due.actor, { kind: 'crash' });
    } else if (this.failure && oldest === Infinity) {
      this.job.failedAt = this.failure.place;
      throw this.failure.error;
    }
  }
}

export const sequencerBehavior: Behavior<Sequencer> = {
  init: (job: JobState, context) => new Sequencer(job, context),
  on: { step: (sequencer) => sequencer.step() },
  control: (sequencer, mail: Stamped<SequencerMail>) => sequencer.control(mail),
  next: (sequencer) => sequencer.next(),
  stop({ job }) {
    job.onNews = () => {};
  },
};
