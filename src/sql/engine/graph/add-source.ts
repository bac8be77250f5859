/** The nodes that read a source for one query: they make pieces of its blocks, and leave out late rows. */
import { SOURCE, type Source, type SourceDefinition } from '../../../core/source.js';
import type { GraphBuilder, NodeRef } from '../../../flow/graph-builder.js';
import { trackWatermarks } from '../../../operators/event-time.js';
import type { Operator, OperatorContext, Stage } from '../../../operators/operator.js';
import { SqlError } from '../../errors.js';
import type { Watermark } from '../../plan/catalog.js';
import { inPieces } from '../../steps/delta.js';
import type { Row } from '../../values/types.js';
import { EMITS_PIECES, type OpenPiece, pack } from './piece.js';

export interface SourceSetup {
  readonly name: string;
  readonly source: Source<Row>;
  readonly watermark: Watermark | undefined;
  readonly channel: string;
  /** Default: `'skip'`, which makes a dead letter of a bad record. */
  readonly onError?: 'skip' | 'fail';
  readonly config?: Readonly<Record<string, unknown>>;
}

type Definition = SourceDefinition<unknown, unknown, unknown, unknown>;

/** The pieces hold their rows' times, and the watermarks come beside them. */
const MARKS_ONLY = { maxDelayMs: Infinity, maxAheadMs: Infinity, idleAfterMs: Infinity };

/** Gives a node whose records are pieces, and whose watermark is the source's clock. */
export function addSource(graph: GraphBuilder, setup: SourceSetup): NodeRef {
  const { name, source, watermark, onError = 'skip', config } = setup;
  const definition = withSafeParse(source[SOURCE]);
  const rows = graph.add(
    {
      kind: 'from',
      inputs: [],
      options: { name, onError },
      config,
      origin: { type: 'source', definition },
      stages: [{ ...EMITS_PIECES, needs: 'any', create: () => toPieces(setup) }],
    },
    undefined,
  );
  if (!watermark) return rows;
  const after = (from: NodeRef, kind: string, stage: Stage): NodeRef =>
    graph.add(
      { kind, inputs: [from.id], options: { name: `${name}/${kind}` }, config, stages: [stage] },
      undefined,
    );
  const timed = after(rows, 'eventTime', {
    needs: 'progress',
    records: 'same',
    // A clock is in its column's unit, so no size of it is suspicious.
    create: (context) => trackWatermarks(MARKS_ONLY, { ...context, warn() {} }),
  });
  return after(timed, 'onTime', {
    needs: 'progress',
    pack,
    create: (context) => dropLate(watermark, context),
  });
}

/** A block that can't be parsed counts as one bad record. It would otherwise fail the job in every run. */
function withSafeParse(definition: Definition): Definition {
  const { parse } = definition;
  if (!parse) return definition;
  return {
    ...definition,
    parse(data, out) {
      const reject = (error: unknown): void => out.reject(undefined, error, 0);
      try {
        return parse.call(definition, data, out)?.catch(reject);
      } catch (error) {
        return reject(error);
      }
    },
  };
}

function toPieces({ watermark, channel }: SourceSetup): Operator<Row, OpenPiece> {
  let rows: Row[] = [];
  let latest = -Infinity;
  return {
    onRecord(row) {
      if (watermark) {
        const time = row[watermark.column];
        if (time === null)
          throw new SqlError('not_null_violation', "the column of a WATERMARK can't be NULL");
        latest = Math.max(latest, Number(time));
      }
      rows.push(row);
    },
    onBlockEnd(out) {
      if (rows.length === 0) return;
      out.beginTimer(0, 0, 'watermark');
      for (const delta of inPieces(rows)) out.emitFreely({ channel, ...delta }, 0, -Infinity);
      if (watermark) out.advance(latest - watermark.delay);
      rows = [];
      latest = -Infinity;
    },
  };
}

/**
 * A row is late if it is below the watermark that the rows before it in its partition have set, or below
 * the clock. The clock is saved, because a partition that is new or has grown must not set it back.
 */
function dropLate({ column, delay }: Watermark, context: OperatorContext): Operator<OpenPiece, OpenPiece> {
  let clock = (context.restored as number | undefined) ?? -Infinity;
  let inBlock = -Infinity;
  return {
    onBlockStart(out) {
      inBlock = clock;
      if (out.block.partition < 0) out.advance(clock);
    },
    onRecord(piece, out) {
      let watermark = Math.max(inBlock, out.watermark);
      // Most pieces have no late row, and need no copy.
      let onTime: Row[] | undefined;
      for (let i = 0; i < piece.rows.length; i++) {
        const time = Number(piece.rows[i][column]);
        if (time < watermark) {
          out.countLate(0);
          onTime ??= piece.rows.slice(0, i);
        } else {
          if (time - delay > watermark) watermark = time - delay;
          onTime?.push(piece.rows[i]);
        }
      }
      inBlock = watermark;
      if (!onTime) out.emit(piece);
      else if (onTime.length > 0)
        out.emit({ ...piece, rows: onTime, weights: piece.weights.slice(0, onTime.length) });
    },
    onWatermark(watermark, out) {
      clock = Math.max(clock, watermark);
      out.advance(clock);
    },
    save: () => clock,
  };
}
