import { Fifo } from '../core/fifo.js';
import { MinHeap } from '../core/min-heap.js';
import type { Executor } from '../core/platform.js';
import { Wakeup } from '../core/promises.js';
import { VirtualClock } from './virtual-clock.js';

/** A line of tasks that must run in order: a thread's actors, or the messages of one channel. */
export interface Line {
  push(task: () => void): void;
  /** Drops its tasks, and any that are pushed later. */
  close(): void;
}

interface LineState {
  readonly tasks: Fifo<() => void>;
  /** Some lines are much slower than others, as some threads are. */
  readonly weight: number;
}

interface Sleeper {
  readonly step: number;
  wake(): void;
}

/**
 * Runs the tasks of all simulated threads on the real one, in an order that the seed alone decides.
 * Each task has its own turn of the event loop, so the promises that it settles run before the next.
 */
export class SeededScheduler {
  readonly clock: VirtualClock;
  private seed: number;
  private readonly ready = new Set<LineState>();
  private readonly idle = new Wakeup();
  private readonly sleepers = new MinHeap<Sleeper>((a, b) => a.step < b.step);
  private steps = 0;
  private outsideWork = 0;
  private isRunning = false;
  private limitMs: number;

  constructor(seed: number, nowMs: number) {
    this.seed = seed | 0;
    this.limitMs = nowMs;
    this.clock = new VirtualClock(nowMs, () => this.run());
  }

  /** A number from 0 up to 1, by the SplitMix32 generator. */
  random(): number {
    this.seed = (this.seed + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.seed ^ (this.seed >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.random() * choices.length)];
  }

  line(): Line {
    const line: LineState = { tasks: new Fifo(), weight: this.pick([1, 4, 16]) };
    let isClosed = false;
    return {
      push: (task) => {
        if (isClosed) return;
        line.tasks.push(task);
        this.ready.add(line);
        this.run();
      },
      close: () => {
        isClosed = true;
        this.ready.delete(line);
      },
    };
  }

  /** The executor of one simulated thread. */
  executor(): Executor & { close(): void } {
    const [tasks, idleTasks] = [this.line(), this.line()];
    return {
      schedule: tasks.push,
      beforeIdle: idleTasks.push,
      turnIsOver: () => this.random() < 0.5,
      track: (work) => {
        this.outsideWork++;
        return work.finally(() => {
          this.outsideWork--;
          this.run();
        });
      },
      close() {
        tasks.close();
        idleTasks.close();
      },
    };
  }

  /** Runs all that can happen now, and then moves the clock on by `delayMs`, one timer at a time. */
  async advance(delayMs: number): Promise<void> {
    await this.untilIdle();
    this.limitMs = this.clock.now() + delayMs;
    await this.untilIdle();
  }

  /** Resolves after `count` more tasks, or sooner if there are no more. */
  afterSteps(count: number): Promise<void> {
    this.run();
    return new Promise((wake) => this.sleepers.push({ step: this.steps + count, wake }));
  }

  untilIdle(): Promise<void> {
    this.run();
    return this.idle.wait();
  }

  private run(): void {
    if (this.isRunning) return;
    this.isRunning = true;
    setImmediate(() => this.step());
  }

  private step(): void {
    this.isRunning = false;
    // A file read takes as long as it takes, so nothing else may happen meanwhile.
    if (this.outsideWork > 0) return;
    const sleeper = this.sleepers.peek();
    if (sleeper && (sleeper.step <= this.steps || this.ready.size === 0)) {
      this.sleepers.pop()?.wake();
      this.run();
      return;
    }
    const line = this.pickLine();
    if (line) {
      this.steps++;
      const task = line.tasks.shift();
      if (line.tasks.length === 0) this.ready.delete(line);
      this.run();
      task?.();
    } else if (this.clock.fireNext(this.limitMs)) this.run();
    else this.idle.notify();
  }

  private pickLine(): LineState | undefined {
    if (this.ready.size === 0) return undefined;
    const lines = [...this.ready];
    let ticket = this.random() * lines.reduce((total, line) => total + line.weight, 0);
    return lines.find((line) => {
      ticket -= line.weight;
      return ticket < 0;
    });
  }
}
