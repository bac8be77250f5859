/** The nodes that turn a stream or a table into pieces of weighted rows. */
import { MillraceError } from '../../core/errors.js';
import type { NodeRef } from '../../flow/graph-builder.js';
import { keyRowsStage } from '../../flow/nodes/table-operators.js';
import type { Operator, OperatorContext, Output, Stage } from '../../operators/operator.js';
import type { Keyed } from '../../operators/tables/each-row.js';
import { Mirror } from '../../operators/tables/mirror.js';
import { EMITS_PIECES, type OpenPiece } from '../engine/graph/piece.js';
import { DeltaBuilder, inPieces } from '../steps/delta.js';
import type { Row } from '../values/types.js';
import type { Input } from './inputs.js';

/** All inlets of a query have one channel each, so they can share its name. */
export const ROWS = 'rows';

/** Adds one of a query's nodes, whose name ends in `part`. */
export type AddNode = (
  part: string,
  from: NodeRef,
  stages: readonly Stage[],
  wants?: (record: never) => boolean,
) => NodeRef;

/** Its watermark is the input's clock, if that has one. */
export function addInlet(input: Input, add: AddNode): NodeRef {
  const { node, relation, toRow, clock } = input;
  const part = `input ${relation.name}`;
  if (node.port === 'view') {
    const weighing: Stage = {
      ...EMITS_PIECES,
      needs: 'key',
      ignores: ['times', 'watermarks'],
      create: weighChanges,
    };
    return add(part, node, [keyRowsStage(1, toRow), weighing]);
  }
  const reading: Stage = clock
    ? { needs: 'progress', records: 'tuples', create: (context) => readOnTime(toRow, clock, context) }
    : { needs: 'any', records: 'tuples', create: () => readAll(toRow) };
  return add(part, node, [
    reading,
    { ...EMITS_PIECES, needs: clock ? 'progress' : 'any', create: () => GATHER_ROWS },
  ]);
}

/** A node that gives one piece, in the query's first epoch, whether or not any record has come. */
export function addStart(from: NodeRef, add: AddNode): NodeRef {
  const create = (context: OperatorContext): Operator<never, OpenPiece> => {
    let hasStarted = context.restored === true;
    return {
      onWatermark() {},
      *onEpochEnd(out) {
        if (!hasStarted) yield void emitAtEnd(out, 0, context, { channel: ROWS, rows: [[]], weights: [1] });
        hasStarted = true;
      },
      save: () => hasStarted,
    };
  };
  return add('start', from, [{ ...EMITS_PIECES, needs: 'all', startsWithRow: true, create }], () => false);
}

function readAll(toRow: Input['toRow']): Operator<unknown, Row> {
  return { onRecord: (record, out) => out.emit(toRow(record)), onWatermark() {} };
}

/** The clock is saved, because state that it has freed stays freed even if a later run's watermark is lower. */
function readOnTime(
  toRow: Input['toRow'],
  { position, unitsPerMs }: NonNullable<Input['clock']>,
  context: OperatorContext,
): Operator<unknown, Row> {
  let clockMs = (context.restored as number | undefined) ?? -Infinity;
  return {
    onRecord(record, out) {
      const row = toRow(record);
      if (row[position] === null)
        throw new MillraceError('BAD_RECORD', "the column of a watermark can't be NULL");
      const shortfall = Math.max(clockMs, out.watermark) * unitsPerMs - Number(row[position]);
      if (shortfall > 0) out.countLate(shortfall < Infinity ? shortfall / unitsPerMs : 0);
      else out.emit(row);
    },
    onWatermark(watermark, out) {
      clockMs = Math.max(clockMs, watermark);
      out.advance(clockMs * unitsPerMs);
    },
    save: () => clockMs,
  };
}

const GATHER_ROWS: Operator<Row, OpenPiece> = {
  *onBatch(rows, out) {
    for (const delta of inPieces(rows)) yield void out.emitFreely({ channel: ROWS, ...delta }, 0, -Infinity);
  },
};

/** A table's upsert takes away the row that its key had, and adds the new one. */
function weighChanges(context: OperatorContext): Operator<Keyed<Row>, OpenPiece> {
  const mirror = new Mirror<Row>(context, 'rows');
  return {
    onRecord: ({ value }, out) => mirror.set(out.key, value),
    *onEpochEnd(out) {
      const changes = new DeltaBuilder();
      let count = 0;
      const flush = (): void => {
        for (const delta of changes.take()) emitAtEnd(out, count++, context, { channel: ROWS, ...delta });
      };
      for (const { before, after, isSame } of mirror.settle()) {
        if (isSame) continue;
        if (before) changes.add(before, -1);
        if (after) changes.add(after, 1);
        if (changes.isFull) yield void flush();
      }
      flush();
    },
  };
}

function emitAtEnd(
  out: Output<OpenPiece>,
  place: number,
  { share }: OperatorContext,
  piece: OpenPiece,
): void {
  out.beginTimer(place, share, 'watermark');
  out.emitFreely(piece, 0, -Infinity);
}
