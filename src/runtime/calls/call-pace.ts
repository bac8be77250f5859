/**
 * The pace of a job, with its stages that wait: `mapAsync`, `offload` and `throttle`.
 *
 * `Pace` keeps the work in flight short, and would starve calls that take seconds. So a block that is
 * parked in such a stage does not count for it, and nor does the time spent there. Instead, each stage
 * has a gate, which lets in only as much as can soon have a slot. A barrier then waits for little more
 * than the calls that are under way.
 */
import type { Clock } from '../../core/platform.js';
import { BARRIER, type Block } from '../dataflow/batch.js';
import type { Topology } from '../dataflow/topology.js';
import type { Pace } from '../pace.js';
import { CallGate, type CallsMail, type Passage } from './call-gate.js';

interface Parking {
  /** In how many stages the block is parked, and since when. */
  stages: number;
  sinceMs: number;
  totalMs: number;
}

export class CallPace {
  parkedRecords = 0;
  private parkedBlocks = 0;
  private readonly gates: { readonly vertex: number; readonly gate: CallGate }[];
  /** For each block in flight that passes a gate. */
  private readonly parkings = new Map<number, Parking>();
  private followsBarrier = true;
  private hasDoneOne = false;
  private lastBusyMs = -Infinity;

  constructor(
    private readonly pace: Pace,
    topology: Topology,
    private readonly clock: Clock,
  ) {
    this.gates = topology.vertices.flatMap(({ id, sources, stage: { calls } }) =>
      calls
        ? [
            {
              vertex: id,
              gate: new CallGate(calls, sources, (block, change) => this.onParking(block, change)),
            },
          ]
        : [],
    );
  }

  /** The records in a source's next block. */
  sizeFor(source: number): number {
    return this.gates.reduce((size, { gate }) => Math.min(size, gate.blockSize(source)), this.pace.size);
  }

  /** How many blocks may be in flight. */
  get window(): number {
    const isOpen = this.gates.every(({ gate }) => gate.isOpen || (isSpent(gate) && this.followsBarrier));
    return isOpen ? this.pace.window + this.parkedBlocks : 0;
  }

  /**
   * A throttle that is spent must not stop the job, as the next block may hold nothing for it. But a
   * barrier goes first, so that what has passed is not kept from its commit by what must wait.
   */
  get wantsBarrier(): boolean {
    return this.gates.some(({ gate }) => isSpent(gate));
  }

  /**
   * For how long calls have been no excuse for a barrier that is late. A caller names its own stuck
   * calls, but it can't if a callback has its thread.
   */
  msSinceCalls(isInCallback: boolean): number {
    const isWaiting = !isInCallback && this.gates.some(({ gate }) => gate.isBusy);
    return isWaiting ? 0 : this.clock.elapsedMs() - this.lastBusyMs;
  }

  issued({ number, size, source }: Block): void {
    this.followsBarrier = source === BARRIER;
    for (const { gate } of this.gates) {
      if (!gate.issued({ number, source, size, issuedMs: this.clock.elapsedMs() })) continue;
      this.parkings.set(number, { stages: 0, sinceMs: 0, totalMs: 0 });
    }
  }

  hear(mail: CallsMail): void {
    const gate = this.gates.find(({ vertex }) => vertex === mail.vertex)?.gate as CallGate;
    const nowMs = this.clock.elapsedMs();
    if (gate.isBusy || mail.isBusy) this.lastBusyMs = nowMs;
    gate.hear(mail, nowMs);
  }

  /** As `Pace.measure`, for the block of this number. */
  measure(number: number, size: number, inFlight: number, tookMs: number): void {
    const parking = this.parkings.get(number);
    while (parking && parking.stages > 0) this.park({ number, size }, -1);
    this.parkings.delete(number);
    this.hasDoneOne ||= size > 0;
    this.pace.measure(size, inFlight, tookMs - (parking?.totalMs ?? 0));
  }

  /** Until the first call has ended no block is done, so blocks grow by how fast they reach the stage. */
  private onParking(passage: Passage, change: 1 | -1): void {
    const { size, issuedMs } = passage;
    if (change === 1 && !this.hasDoneOne) this.pace.measure(size, size, this.clock.elapsedMs() - issuedMs);
    this.park(passage, change);
  }

  private park({ number, size }: Pick<Passage, 'number' | 'size'>, change: 1 | -1): void {
    const parking = this.parkings.get(number);
    if (!parking) return; // It was done before the stage's report came.
    const wasParked = parking.stages > 0;
    parking.stages += change;
    if (wasParked === parking.stages > 0) return;
    this.parkedBlocks += change;
    this.parkedRecords += change * size;
    if (wasParked) parking.totalMs += this.clock.elapsedMs() - parking.sinceMs;
    else parking.sinceMs = this.clock.elapsedMs();
  }
}

function isSpent(gate: CallGate): boolean {
  return gate.calls.settlesAtOnce === true && gate.isClear && !gate.isOpen;
}
