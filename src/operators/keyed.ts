/**
 * The primitive behind every operator that has state for each key and must act when time passes:
 * sessions, triggers, joins, `process`. Each key has two alarms, one for the watermark and one for the
 * clock. Logic that needs more keeps its own list, and sets the alarm to the earliest.
 *
 * The host must:
 * - ring due alarms before the next record, in order of time and then of key;
 * - ring an alarm at once if it is set for a time that has already come;
 * - take back what a call emitted if it throws, and, for a record, the alarms that it set.
 *
 * The logic must:
 * - leave its state as it was if a record throws, because the record may be skipped;
 * - for an alarm, do its own books and set the next alarm before it runs code that may throw;
 * - set an alarm again if it wants another, and in the end stop doing so once the watermark is `Infinity`;
 * - emit nothing that it will change later, and no time that is below the watermark less its `holdMs`.
 */
import type { Key } from '../core/keys.js';
import { Alarms } from './alarms.js';
import type { Expiry } from './expiry.js';
import type { Operator, OperatorContext, Output, Stage } from './operator.js';

/** An alarm at this time rings only at the end of input. */
export const END_OF_TIME = Number.MAX_VALUE;

export interface KeyedLogic<In, Out> {
  onRecord(record: In, scope: Scope<Out>): void;
  onAlarm?(scope: Scope<Out>): void;
  onClockAlarm?(scope: Scope<Out>): void;
  /** For a `ttl`. The logic calls its `deleteIfStale` and `touch`, and the host does the rest. */
  readonly expiry?: Expiry;
}

/** What a call is about. It is valid only during that call. */
export interface Scope<Out> {
  readonly key: Key;
  /** The record's time, or the alarm's. For a clock alarm it is the watermark, which may be infinite. */
  readonly time: number;
  /** The record's own watermark, which decides whether it is late. */
  readonly recordWatermark: number;
  /** The operator's: the least of its inputs'. While an alarm rings it may be well past the alarm's time. */
  readonly watermark: number;
  /** The last watermark that was not `Infinity`. */
  readonly lastWatermark: number;
  /** The clock when the block in hand entered the job. */
  readonly clock: number;
  /** Which input the record came from. */
  readonly input: number;
  /** `time` defaults to that of the scope. A stage that gives one record a `key` gives all of them one. */
  emit(record: Out, time?: number, key?: Key): void;
  /** Replaces the key's alarm. It rings when the watermark reaches `time`. `Infinity` cancels it. */
  setAlarm(time: number): void;
  /** The same for the clock. It rings at the start of a later block, unless a clock alarm sets one that is due. */
  setClockAlarm(time: number): void;
  countLate(shortfallMs: number): void;
  /** Applies `onError` to one part of the call, and keeps what it has emitted. It throws unless that skips. */
  reject(record: unknown, error: unknown): void;
  /** What the error or dead letter shows if this alarm throws. Default: its key and time. */
  blame(record: unknown): void;
}

export interface KeyedOptions {
  /**
   * How far the watermark that it passes on stays behind its own. If this is given, even as 0, its
   * rows are never late. If not, a row that answers a record has that record's watermark.
   */
  readonly holdMs?: number;
}

/** The stage that runs keyed logic. If it is the first of its node, it may have several inputs. */
export function keyedStage<In, Out>(
  create: (context: OperatorContext) => KeyedLogic<In, Out>,
  { holdMs }: KeyedOptions = {},
): Stage {
  return {
    needs: 'key',
    emits: 'freely',
    holdsMs: holdMs,
    create: (context) => new KeyedHost(create(context), holdMs, context) as Operator<never, unknown>,
  };
}

/** The least number above `time`. An alarm there rings when the watermark has passed `time`. */
export function justAfter(time: number): number {
  if (time === 0) return Number.MIN_VALUE;
  FLOAT[0] = time;
  BITS[0] += time > 0 ? 1n : -1n;
  return FLOAT[0];
}

const justBefore = (time: number): number => -justAfter(-time);

const FLOAT = new Float64Array(1);
const BITS = new BigInt64Array(FLOAT.buffer);

class KeyedHost<In, Out> implements Operator<In, Out>, Scope<Out> {
  key: Key = null;
  time = -Infinity;
  recordWatermark = -Infinity;
  watermark = -Infinity;
  lastWatermark = -Infinity;
  private blamed: unknown;
  private out!: Output<Out>;
  private readonly inputWatermarks: number[];
  private readonly alarms: Alarms | undefined;
  private readonly clockAlarms: Alarms | undefined;
  /** What the call in hand has asked for. */
  private wanted: number | undefined;
  private wantedOnClock: number | undefined;
  /** Alarms up to this time have had their turn. */
  private rungThrough = -Infinity;
  private announced = -Infinity;

  constructor(
    private readonly logic: KeyedLogic<In, Out>,
    private readonly holdMs: number | undefined,
    private readonly context: OperatorContext,
  ) {
    this.inputWatermarks = new Array(context.inputCount).fill(-Infinity);
    this.alarms = logic.onAlarm && new Alarms(context, 'time');
    this.clockAlarms = logic.onClockAlarm && new Alarms(context, 'clock');
  }

  get clock(): number {
    return this.out.block.time;
  }

  get input(): number {
    return this.out.input;
  }

  emit(record: Out, time = this.time, key?: Key): void {
    this.out.emitFreely(record, time, this.holdMs === undefined ? this.recordWatermark : -Infinity, key);
  }

  setAlarm(time: number): void {
    this.wanted = time;
  }

  setClockAlarm(time: number): void {
    this.wantedOnClock = time;
  }

  countLate(shortfallMs: number): void {
    this.out.countLate(shortfallMs);
  }

  reject(record: unknown, error: unknown): void {
    this.out.keepEmitted();
    this.out.reject(record, error);
  }

  blame(record: unknown): void {
    this.blamed = record;
  }

  onRecord(record: In, out: Output<Out>): void {
    this.enter(out, out.key, out.time, out.watermark);
    this.logic.onRecord(record, this);
    this.settle();
  }

  dueAt(): number {
    return Math.min(this.alarms?.next ?? Infinity, this.logic.expiry?.dueAt() ?? Infinity);
  }

  *onDue(inputWatermark: number, out: Output<Out>): Generator<undefined> {
    const { alarms } = this;
    const { expiry } = this.logic;
    const watermark = this.hear(inputWatermark, out.input);
    for (
      let time = alarms?.next ?? Infinity;
      alarms && time <= watermark && time < Infinity;
      time = alarms.next
    ) {
      // State that expires at the very time of an alarm is still there for it.
      if (watermark < Infinity) expiry?.expire(justBefore(time));
      this.rungThrough = time;
      for (const key of alarms.ring(watermark, this.context.release)) {
        out.beginTimer(time, key, 'watermark');
        this.enter(out, key, time, -Infinity);
        this.attempt('onAlarm');
        this.settle();
        yield;
      }
    }
    expiry?.expire(watermark);
  }

  onWatermark(inputWatermark: number, out: Output<Out>): void {
    const { rungThrough } = this;
    const watermark = this.hear(inputWatermark, out.input);
    this.rungThrough = Math.max(rungThrough, watermark);
    this.logic.expiry?.advance(watermark);
    if (watermark > this.announced) out.advance(watermark - (this.holdMs ?? 0));
    this.announced = watermark;
  }

  clockDueAt(): number {
    return this.clockAlarms?.next ?? Infinity;
  }

  *onClock(out: Output<Out>): Generator<undefined> {
    const alarms = this.clockAlarms as Alarms;
    const now = out.block.time;
    for (let time = alarms.next; time <= now; time = alarms.next) {
      for (const key of alarms.ring(now, this.context.release)) {
        out.beginTimer(time, key, 'clock');
        const streamTime = this.context.followsClock ? now : this.watermark;
        this.enter(out, key, streamTime, -Infinity);
        this.attempt('onClockAlarm');
        this.settle(streamTime);
        yield;
      }
    }
  }

  save(): unknown {
    return this.logic.expiry?.save();
  }

  private hear(inputWatermark: number, input: number): number {
    const { inputWatermarks } = this;
    inputWatermarks[input] = Math.max(inputWatermarks[input], inputWatermark);
    this.watermark = inputWatermarks.length === 1 ? inputWatermarks[0] : Math.min(...inputWatermarks);
    if (this.watermark < Infinity) this.lastWatermark = this.watermark;
    return this.watermark;
  }

  private enter(out: Output<Out>, key: Key, time: number, recordWatermark: number): void {
    this.out = out;
    this.key = key;
    this.time = time;
    this.recordWatermark = recordWatermark;
    this.wanted = this.wantedOnClock = undefined;
  }

  private attempt(method: 'onAlarm' | 'onClockAlarm'): void {
    this.out.keepEmitted();
    this.blame({ key: this.key, time: this.time });
    try {
      this.logic[method]?.(this);
    } catch (error) {
      this.out.reject(this.blamed, error);
    }
  }

  /** Sets the alarms that a call has asked for. `clockTime` is the scope's time if that was a clock alarm. */
  private settle(clockTime?: number): void {
    const { key, alarms } = this;
    for (;;) {
      const { wanted, wantedOnClock, clock, rungThrough } = this;
      this.wanted = undefined;
      if (wanted !== undefined) {
        const isDue = wanted <= rungThrough && wanted < Infinity;
        alarms?.set(
          key,
          isDue ? Infinity : wanted,
          rungThrough > -Infinity ? rungThrough : Math.min(wanted, this.time),
        );
        if (isDue) {
          this.time = wanted;
          this.attempt('onAlarm');
          continue;
        }
      }
      this.wantedOnClock = undefined;
      if (wantedOnClock === undefined) return;
      if (clockTime === undefined || wantedOnClock > clock) {
        this.clockAlarms?.set(key, Math.max(wantedOnClock, clock + 1), clock);
        return;
      }
      this.time = clockTime;
      this.attempt('onClockAlarm');
    }
  }
}
