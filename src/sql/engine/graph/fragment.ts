import { MillraceError, messageOf } from '../../../core/errors.js';
import type { Operator, OperatorContext, Output } from '../../../operators/operator.js';
import { checkMemory, MIN_CHECKED_ROWS } from '../../memory.js';
import { inPieces, PAUSE, withPicks } from '../../steps/delta.js';
import type { Delta, Step, StepContext, StepNode } from '../../steps/step.js';
import { type Piece, unpack } from './piece.js';
import { PieceWriter } from './piece-writer.js';
import type { Wiring } from './wiring.js';

/** Where a channel's rows go: to a leaf, or to one input of a keyed step. */
export interface Entry {
  readonly node: StepNode;
  readonly input: number;
}

/** Steps that one actor runs: some leaves or one keyed step, and the stateless steps after that. */
export interface Fragment {
  readonly name: string;
  readonly wiring: Wiring;
  readonly nodes: readonly StepNode[];
  readonly entries: ReadonlyMap<string, readonly Entry[]>;
  /** For each clock, the inputs of which it is the least watermark. */
  readonly clocks: ReadonlyMap<string, readonly number[]>;
  readonly runsOnce: boolean;
  readonly obeysOnError: boolean;
}

/** After its steps have passed on so many rows it lets others have a turn, even if none of them came out. */
const ROWS_IN_TURN = 256 * 1024;

type Work = Generator<undefined>;

export class FragmentOperator implements Operator<Piece, Piece> {
  private readonly steps = new Map<StepNode, Step>();
  private readonly writer: PieceWriter;
  private readonly watermarks: number[];
  private readonly clocks: Map<string, number>;
  private out: Output<Piece> | undefined;
  private rowsInTurn = 0;

  constructor(
    private readonly fragment: Fragment,
    private readonly context: OperatorContext,
  ) {
    this.writer = new PieceWriter(context.shares);
    this.watermarks = new Array(context.inputCount).fill(-Infinity);
    this.clocks = new Map(context.restored as [string, number][] | undefined);
    const stepContext: StepContext = {
      store: context.store,
      reject: (row, weight, error) => {
        if (fragment.runsOnce) throw error;
        if (weight < 0) return;
        if (!fragment.obeysOnError) return context.skip(row, error);
        this.out?.keepEmitted();
        this.out?.reject(row, error);
      },
      runsOnce: fragment.runsOnce,
    };
    for (const node of fragment.nodes)
      if (node.kind === 'operator') this.steps.set(node, node.create(stepContext));
  }

  onBlockStart(out: Output<Piece>): void {
    this.out = out;
  }

  onWatermark(watermark: number, { input }: Output<Piece>): void {
    this.watermarks[input] = Math.max(this.watermarks[input], watermark);
  }

  *onBatch(pieces: readonly Piece[], out: Output<Piece>): Work {
    try {
      for (const piece of pieces) {
        const delta = unpack(piece);
        if (delta.rows.length >= MIN_CHECKED_ROWS) checkMemory();
        for (const { node, input } of this.fragment.entries.get(piece.channel) as Entry[]) {
          for (const made of this.enter(node, input, delta)) yield* this.pass(node, made, out);
        }
      }
      this.writer.flush(out);
    } catch (cause) {
      throw this.failure(cause);
    }
  }

  *onEpochEnd(out: Output<Piece>): Work {
    // Each batch has a place of its own in the order, and those of all threads take turns.
    let batch = 0;
    const begin = (): void => out.beginTimer(batch++, this.context.share, 'watermark');
    try {
      begin();
      for (const _ of this.settle(out)) {
        yield;
        begin();
      }
      this.writer.flush(out);
    } catch (cause) {
      throw this.failure(cause);
    }
  }

  save(): unknown {
    return this.clocks.size > 0 ? [...this.clocks] : undefined;
  }

  private *settle(out: Output<Piece>): Work {
    const clockOf = (name: string): number => this.clocks.get(name) ?? -Infinity;
    for (const [name, inputs] of this.fragment.clocks) {
      const least = Math.min(...inputs.map((input) => this.watermarks[input]));
      if (least > clockOf(name)) this.clocks.set(name, least);
    }
    for (const [node, step] of this.steps) {
      for (const made of step.settle?.(clockOf) ?? []) yield* this.pass(node, made, out);
    }
  }

  private enter(node: StepNode, input: number, delta: Delta): Iterable<Delta> {
    if (node.kind === 'constant') return inPieces(node.rows);
    if (node.kind === 'scan') return [{ rows: withPicks(delta.rows, node.picks), weights: delta.weights }];
    return (this.steps.get(node) as Step).take(delta, input);
  }

  /** Passes on a change that `from` has made. */
  private *pass(from: StepNode, delta: Delta, out: Output<Piece>): Work {
    const { writer } = this;
    const { wiring } = this.fragment;
    if (delta === PAUSE) yield;
    if (delta.rows.length === 0) return;
    this.rowsInTurn += delta.rows.length;
    if (from === wiring.root) writer.write(wiring.output, delta, undefined, out);
    for (const { node, input, channel } of wiring.readersOf(from)) {
      if (channel) writer.write(channel, delta, node.keyOf?.[input], out);
      else for (const made of this.enter(node, input, delta)) yield* this.pass(node, made, out);
    }
    if (!writer.takeTurn() && this.rowsInTurn < ROWS_IN_TURN) return;
    this.rowsInTurn = 0;
    checkMemory();
    yield;
  }

  private failure(cause: unknown): MillraceError {
    const operator = this.fragment.name;
    const message = `operator "${operator}" failed: ${messageOf(cause)}`;
    return new MillraceError('OPERATOR_FAILED', message, { operator, cause });
  }
}
