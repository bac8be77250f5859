import type { Key } from '../core/keys.js';
import type { BlockInfo, Operator, OperatorContext, Output, Stage } from './operator.js';

/** One operator inside a loop. Step 0 has no stages, and stands for the records that enter a round. */
export interface LoopStep {
  readonly name: string;
  readonly inputs: readonly number[];
  readonly stages: readonly Stage[];
}

export interface Item {
  readonly record: unknown;
  readonly key: Key;
}

/** What the operators inside a loop see of the record that entered it. */
export interface Entrant {
  readonly block: BlockInfo;
  readonly time: number;
  readonly watermark: number;
}

type AnyOperator = Operator<unknown, unknown>;

/** The operators inside a loop, run in turn within the loop's own actor. It is their `Output`, too. */
export class LoopBody implements Output<unknown> {
  block: BlockInfo = { partition: -1, time: 0, ends: 'nothing' };
  time = 0;
  watermark = -Infinity;
  key: Key = null;
  readonly input = 0;
  private readonly operators: readonly (readonly AnyOperator[])[];
  /** Those that may have a `ttl`, by the name of their step. */
  private readonly stateful = new Map<string, AnyOperator>();
  private emitted: Item[] = [];

  constructor(
    private readonly steps: readonly LoopStep[],
    context: OperatorContext,
  ) {
    const saved = new Map(context.restored as [string, unknown][] | undefined);
    this.operators = steps.map(({ name, stages }) =>
      stages.map((stage) => {
        const operator = stage.create({
          ...context,
          store: (width, store = 'state') => context.store(width, `${name}/${store}`),
          restored: saved.get(name),
          inputCount: 1,
        }) as AnyOperator;
        if (stage.needs === 'key') this.stateful.set(name, operator);
        return operator;
      }),
    );
  }

  enter({ block, time, watermark }: Entrant): void {
    this.block = block;
    this.time = time;
    this.watermark = watermark;
  }

  /** One round. Gives what each step has emitted. `onThrow` may let it go on without the record. */
  run(items: readonly Item[], onThrow: (record: unknown, error: unknown) => void): (readonly Item[])[] {
    const results: (readonly Item[])[] = [items];
    for (let step = 1; step < this.steps.length; step++) {
      let current: readonly Item[] = this.steps[step].inputs.flatMap((input) => results[input]);
      for (const operator of this.operators[step]) current = this.apply(operator, current, onThrow);
      results.push(current);
    }
    return results;
  }

  dueAt(): number {
    let dueAt = Infinity;
    for (const operator of this.stateful.values()) dueAt = Math.min(dueAt, operator.dueAt?.() ?? Infinity);
    return dueAt;
  }

  /** Time only frees state here: nothing that has timers is let into a loop. */
  passTime(watermark: number): void {
    for (const operator of this.stateful.values()) {
      if ((operator.dueAt?.() ?? Infinity) <= watermark)
        for (const _ of operator.onDue?.(watermark, this) ?? []);
      operator.onWatermark?.(watermark, this);
    }
  }

  save(): [string, unknown][] | undefined {
    const saved = Array.from(this.stateful, ([name, operator]): [string, unknown] => [
      name,
      operator.save?.(),
    ]);
    return saved.some(([, state]) => state !== undefined) ? saved : undefined;
  }

  emit(record: unknown): void {
    this.emitted.push({ record, key: this.key });
  }

  emitWithKey(record: unknown, key: Key): void {
    this.emitted.push({ record, key });
  }

  // All that comes out of a loop has the time and the watermark of what went in.
  readonly emitWithTime = this.emit;
  readonly emitWithWatermark = this.emit;
  readonly emitFreely = this.emit;
  beginTimer(): void {}
  keepEmitted(): void {}
  advance(): void {}
  countLate(): void {}

  reject(_record: unknown, error: unknown): never {
    throw error;
  }

  private apply(
    operator: AnyOperator,
    items: readonly Item[],
    onThrow: (record: unknown, error: unknown) => void,
  ): readonly Item[] {
    if (!operator.onRecord && !operator.expand) return items;
    const emitted: Item[] = [];
    this.emitted = emitted;
    for (const { record, key } of items) {
      const before = emitted.length;
      this.key = key;
      try {
        operator.onRecord?.(record, this);
        for (const result of operator.expand?.(record) ?? []) this.emit(result);
      } catch (error) {
        emitted.length = before;
        onThrow(record, error);
      }
    }
    return emitted;
  }
}
