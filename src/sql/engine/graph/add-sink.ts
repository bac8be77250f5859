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
  /** True if its records are texts, and several may be joined into one. */
  readonly joinsTexts: boolean;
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

/** One text of about this length costs far less to send and to write than its lines do. */
const JOINED_LENGTH = 32 * 1024;

function toRecords(
  { sink, toRecord, joinsTexts }: SinkSetup,
  context: OperatorContext,
): Operator<Piece, unknown> {
  const { encode = (record: unknown): unknown => record } = sink[SINK];
  let time = 0;
  return {
    onBlockStart({ block }) {
      time = block.time;
    },
    *expand(piece) {
      const { rows, weights } = unpack(piece);
      let texts: string[] = [];
      let length = 0;
      for (let i = 0; i < rows.length; i++) {
        try {
          const record = encode(toRecord(rows[i], weights[i] > 0 ? 1 : -1), time);
          for (let copies = Math.abs(weights[i]); copies > 0; copies--) {
            if (!joinsTexts) yield record;
            else {
              texts.push(record as string);
              length += (record as string).length;
              if (length < JOINED_LENGTH) continue;
              yield texts.join('');
              [texts, length] = [[], 0];
            }
          }
        } catch (error) {
          if (weights[i] > 0) context.skip(rows[i], error);
        }
      }
      if (texts.length > 0) yield texts.join('');
    },
  };
}
