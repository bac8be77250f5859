/** The one actor that hosts every operator. */
import type { Behavior, Letter } from '../../actors/behavior.js';
import type { ActorContext } from '../../actors/context.js';
import { MillraceError, messageOf } from '../../core/errors.js';
import { fromParcel, toParcel } from '../../core/parcel.js';
import { isPromise, Wakeup } from '../../core/promises.js';
import { decode } from '../../mailbox/columns.js';
import type { Operator, OperatorContext } from '../../operators/operator.js';
import type { Restored } from '../../state/commit-store.js';
import { HeapStore } from '../../state/heap-store.js';
import type { StateDelta } from '../../state/keyed-store.js';
import { BARRIER, type Batch, type Block, type Rows } from './batch.js';
import { Counter, countersOf, SAVED_COUNTERS } from './counters.js';
import { Faults } from './faults.js';
import { type Delivery, Inbox } from './inbox.js';
import { type Payload, type Post, SEQUENCER, type StageMail, type Stamped } from './mail.js';
import { OperatorDriver } from './operator-driver.js';
import { Outbox } from './outbox.js';
import { topologyFor } from './program.js';
import { sourceRows } from './rows.js';
import type { Topology, Vertex } from './topology.js';

export interface StageArgument {
  readonly generation: number;
  readonly vertex: number;
  readonly restored: Restored;
  readonly counters: SharedArrayBuffer;
  readonly partitionCounts: readonly number[];
  readonly batchRecords: number;
  /** For a port, whose actor is on the calling thread. */
  readonly port?: Operator<unknown, unknown>;
}

export function postFrom({ host }: ActorContext, generation: number): Post {
  return (to, mail, transfer) => host.post(to, { generation, mail }, transfer);
}

/** Work that yields whenever the actor may have to wait: for credit, or for the promise that it yields. */
type Steps = Generator<PromiseLike<unknown> | undefined, void>;

class StageActor {
  private readonly vertex: Vertex;
  private readonly post: Post;
  private readonly counters: Float64Array;
  private readonly inbox: Inbox;
  private readonly outbox: Outbox;
  private readonly faults: Faults;
  private readonly operator: Operator<unknown, unknown>;
  private readonly driver: OperatorDriver;
  private readonly news = new Wakeup();
  private store: HeapStore<unknown> | undefined;
  private block!: Block;
  private mayCrash = false;

  constructor(
    private readonly topology: Topology,
    private readonly argument: StageArgument,
    private readonly context: ActorContext,
  ) {
    const { thread } = context.host;
    this.vertex = topology.vertices[argument.vertex];
    this.post = postFrom(context, argument.generation);
    this.counters = countersOf(argument.counters, topology, this.vertex, thread);
    this.counters.fill(0, 0, SAVED_COUNTERS).set(argument.restored.counts);
    this.counters.fill(0, Counter.mailbox);
    this.faults = new Faults(topology, this.vertex);
    this.inbox = new Inbox(topology, this.vertex, thread, this.post);
    this.outbox = new Outbox(this.vertex, thread, this.post, (rows, error) =>
      this.faults.cannotCross(rows, error, this.block),
    );
    this.operator =
      argument.port ?? (this.vertex.stage.create(this.operatorContext()) as Operator<unknown, unknown>);
    this.driver = new OperatorDriver(
      this.operator,
      this.vertex,
      this.faults,
      this.counters,
      argument.batchRecords,
    );
    context.signal.addEventListener('abort', () => this.news.notify());
  }

  control({ generation, mail }: Stamped<StageMail>, from: number): void {
    if (generation !== this.argument.generation) return;
    if (mail.kind === 'batch') {
      this.inbox.put(mail, from);
      this.counters[Counter.mailbox] = this.inbox.size;
      this.context.wake();
      return;
    }
    if (mail.kind === 'credit') this.outbox.credit(mail, from);
    else this.mayCrash = true;
    this.news.notify();
  }

  next(): Letter | undefined {
    const delivery = this.inbox.take();
    this.counters[Counter.mailbox] = this.inbox.size;
    return delivery && { type: 'batch', message: delivery };
  }

  /** Gives a promise only if it has to wait, and takes no other batch until that is over. */
  handle(delivery: Delivery): Promise<void> | undefined {
    this.block = delivery.block;
    const steps = this.process(delivery);
    const waiting = this.advance(steps);
    return waiting && this.finish(steps, waiting);
  }

  private async finish(steps: Steps, first: PromiseLike<unknown>): Promise<void> {
    for (let waiting: PromiseLike<unknown> | undefined = first; waiting; waiting = this.advance(steps)) {
      await waiting;
      if (this.context.signal.aborted) return void steps.return();
    }
  }

  /** Runs `steps` until they end, or must wait for the promise that this gives. */
  private advance(steps: Steps): PromiseLike<unknown> | undefined {
    const { clock } = this.context.host;
    const startMs = clock.elapsedMs();
    this.counters[Counter.isRunning] = 1;
    try {
      while (!this.outbox.isBlocked) {
        const { done, value } = steps.next();
        if (done || value) return value ?? undefined;
      }
      return this.news.wait();
    } catch (error) {
      return this.crashInTurn(error);
    } finally {
      this.counters[Counter.busyMs] += clock.elapsedMs() - startMs;
      this.counters[Counter.isRunning] = 0;
    }
  }

  /** Lets earlier blocks finish first, so that the job reports its first bad record, not the first one found. */
  private async crashInTurn(error: unknown): Promise<void> {
    const { self, signal } = this.context;
    const actor = { id: self.id, thread: self.thread };
    this.post(SEQUENCER, {
      kind: 'failed',
      actor,
      block: this.block.number,
      place: this.faults.failure?.place,
    });
    while (!this.mayCrash && !signal.aborted) await this.news.wait();
    if (this.mayCrash) throw error;
  }

  private *process(delivery: Delivery): Steps {
    const { block, payload, frontier } = delivery;
    const batch: Batch = payload ? { ...delivery, rows: yield* this.unpack(payload, block) } : delivery;
    const isHolder = this.topology.holders(this.vertex, block).includes(this.context.host.thread);
    for (const made of this.driver.run(batch)) {
      if (isHolder) this.outbox.send(made, this.faults.takeRows());
      yield;
    }
    if (frontier.length > 0) return;
    if (block.source === BARRIER) this.save();
    else if (isHolder && this.vertex.outputs.length === 0)
      this.post(SEQUENCER, { kind: 'done', block: block.number });
  }

  private *unpack(payload: Payload, block: Block): Generator<PromiseLike<unknown>, Rows> {
    if ('records' in payload) return sourceRows(payload.records);
    if ('encoded' in payload) return sourceRows(decode(payload.encoded));
    const { name, origin } = this.vertex.node;
    const definition = origin?.type === 'source' ? origin.definition : undefined;
    const records: unknown[] = [];
    const indexes: number[] = [];
    let failure: { readonly cause: unknown } | undefined;
    try {
      const parsing = definition?.parse?.(fromParcel(payload.raw), {
        emit(record, index) {
          records.push(record);
          indexes.push(index);
        },
        reject: (text, error, index) => {
          this.counters[Counter.recordsIn]++;
          this.driver.reject(text, error, [index], block);
        },
      });
      if (isPromise(parsing)) {
        yield this.context.host.executor.track(Promise.resolve(parsing)).catch((cause) => {
          failure = { cause };
        });
      }
    } catch (cause) {
      failure = { cause };
    }
    if (this.faults.failure) throw this.faults.failure.error;
    if (failure) {
      const message = `source "${name}" failed to parse a block: ${messageOf(failure.cause)}`;
      throw new MillraceError('SOURCE_FAILED', message, { operator: name, ...failure });
    }
    const rows = sourceRows(records, indexes);
    if (rows.index.every((index, i) => index > (i === 0 ? -1 : rows.index[i - 1]) && index < block.size))
      return rows;
    throw new MillraceError(
      'BAD_SOURCE',
      `source "${name}": parse must give rising indexes below the block's count`,
    );
  }

  private save(): void {
    const { operator, vertex } = this;
    const letters = this.faults.takeEpoch();
    this.post(SEQUENCER, {
      kind: 'saved',
      actor: this.context.self.id,
      saved: {
        delta: this.saveStore(),
        unkeyed: operator.save?.(),
        counts: Array.from(this.counters.subarray(0, SAVED_COUNTERS)),
      },
      deadLetters: letters.length > 0 ? toParcel(letters) : undefined,
      wakeAt: vertex.followsClock ? (operator.dueAt?.() ?? Infinity) : Infinity,
    });
  }

  private saveStore(): StateDelta | undefined {
    try {
      return this.store?.save();
    } catch (cause) {
      const operator = this.vertex.node.name;
      const message = `the state of operator "${operator}" can't be saved: ${messageOf(cause)}`;
      throw new MillraceError('NOT_CLONEABLE', message, { operator, cause });
    }
  }

  private operatorContext(): OperatorContext {
    const { vertex, argument } = this;
    const { restored, partitionCounts } = argument;
    const { host } = this.context;
    let hasWarned = false;
    const firstStage = this.topology.vertices.find(({ node }) => node === vertex.node) as Vertex;
    const partitionsOf = (source: number): number[] => {
      const first = partitionCounts.slice(0, source).reduce((a, b) => a + b, 0);
      return Array.from({ length: partitionCounts[source] }, (_, i) => first + i);
    };
    return {
      store: <V>(width: number) => {
        const store = new HeapStore<V>(restored.log, width);
        this.store = store;
        return store;
      },
      restored: restored.unkeyed,
      skips: vertex.onError === 'skip',
      seesWholeBlocks: firstStage.isSpread,
      inputCount: vertex.inputs.length,
      partitions: vertex.sources.flatMap(partitionsOf),
      finish: () => this.post(SEQUENCER, { kind: 'finished', vertex: vertex.id }),
      warn: (code, message) => {
        if (hasWarned || host.thread !== vertex.threads[0]) return;
        hasWarned = true;
        const operator = vertex.node.name;
        void host.home.warn(new MillraceError(code, `operator "${operator}": ${message}`, { operator }));
      },
    };
  }
}

export const stageBehavior: Behavior<StageActor> = {
  init: async (argument: StageArgument, context) =>
    new StageActor(await topologyFor(context), argument, context),
  on: { batch: (actor, delivery: Delivery) => actor.handle(delivery) },
  control: (actor, mail: Stamped<StageMail>, from) => actor.control(mail, from),
  next: (actor) => actor.next(),
};
