import { SINK, type Sink } from '../../../core/sink.js';
import type { NodeRef } from '../../../flow/graph-builder.js';
import type { Operator, OperatorContext } from '../../../operators/operator.js';
import { inPieces, NOTHING } from '../../steps/delta.js';
import type { StepNode } from '../../steps/step.js';
import type { Row } from '../../values/types.js';
import { NetChanges } from '../net-changes.js';
import { onChannels, type Piece, unpack } from './piece.js';

export interface SinkSetup {
  readonly name: string;
  readonly sink: Sink<unknown>;
  toRecord(row: Row, weight: 1 | -1): unknown;
  readonly channel: string;
  readonly config?: Readonly<Record<string, unknown>>;
}

/** A step that gives the net changes of each epoch, on one thread, with the rows that leave first. */
export function netted(input: StepNode): StepNode {
  return {
    kind: 'operator',
    name: 'net',
    inputs: [input],
    keyOf: [() => null],
    create() {
      let changes = new NetChanges();
      return {
        take(delta) {
          changes.addAll(delta);
          return NOTHING;
        },
        settle() {
          const { rows, weights } = changes.result();
          changes = new NetChanges();
          return inPieces(rows, weights);
        },
      };
    },
  };
}

/** Writes the pieces on one channel of `from` to a sink. */
export function addSink(from: NodeRef, setup: SinkSetup): void {
  const { name, sink, channel, config } = setup;
  from.graph.add(
    {
      kind: 'sink',
      inputs: [from.id],
      options: { name },
      config,
      wants: onChannels([channel]),
      sink: sink[SINK],
      stages: [{ needs: 'any', emits: 'many', create: (context) => toRecords(setup, context) }],
    },
    undefined,
  );
}

function toRecords({ sink, toRecord }: SinkSetup, context: OperatorContext): Operator<Piece, unknown> {
  const { encode = (record: unknown): unknown => record } = sink[SINK];
  let time = 0;
  return {
    onBlockStart({ block }) {
      time = block.time;
    },
    *expand(piece) {
      const { rows, weights } = unpack(piece);
      for (const [i, row] of rows.entries()) {
        try {
          const record = encode(toRecord(row, weights[i] > 0 ? 1 : -1), time);
          for (let copies = Math.abs(weights[i]); copies > 0; copies--) yield record;
        } catch (error) {
          if (weights[i] > 0) context.skip(row, error);
        }
      }
    },
  };
}
