/** What the calling thread sends into the job. */
import type { Catalog } from '../plan/catalog.js';
import { nodesOf } from '../plan/shape.js';
import { inPieces } from '../steps/delta.js';
import type { Delta } from '../steps/step.js';
import type { TableWrite } from './engine-contract.js';
import { CHANNELS, numberPiece } from './graph/add-writes.js';
import { type Maintained, maintainedIn } from './graph/catalog-graph.js';
import { type Piece, pack } from './graph/piece.js';
import type { RowsPort } from './ports/rows-port.js';

export class Intake {
  /** The relations that some view or sink of a catalog scans. */
  private readonly scanned = new WeakMap<Catalog, ReadonlySet<number>>();

  constructor(
    private readonly rows: RowsPort,
    private readonly crossesThreads: boolean,
  ) {}

  /** The rows of a table that nothing scans stay on the calling thread. */
  ofWrites(writes: readonly TableWrite[]): Piece[] {
    const { catalog } = this.rows;
    const scanned = this.scanned.get(catalog) ?? new Set(maintainedIn(catalog).flatMap(scansOf));
    this.scanned.set(catalog, scanned);
    return writes
      .filter(({ relation }) => scanned.has(relation))
      .flatMap(({ relation, delta, clock }) => [
        ...this.piecesOf(CHANNELS.changes(relation), delta),
        ...(clock === undefined ? [] : [numberPiece(CHANNELS.clock(relation), clock)]),
      ]);
  }

  /** All that new views start from. */
  ofNewViews(views: readonly Maintained[]): Piece[] {
    const { relations, clocks } = this.rows;
    const backfill = (view: Maintained): Piece[] =>
      scansOf(view).flatMap((id) => {
        const rows = relations.get(id);
        return rows ? this.piecesOf(CHANNELS.backfill(id, view.id), rows.asDelta()) : [];
      });
    return [
      ...views.flatMap((view) => [numberPiece(CHANNELS.start(view.id), 0), ...backfill(view)]),
      ...Array.from(clocks, ([table, clock]) => numberPiece(CHANNELS.clock(table), clock)),
    ];
  }

  private piecesOf(channel: string, { rows, weights }: Delta): Piece[] {
    const pieces = Array.from(inPieces(rows, weights), (delta) => ({ channel, ...delta }));
    return this.crossesThreads ? pieces.map(pack) : pieces;
  }
}

function scansOf({ plan }: Maintained): number[] {
  return [...new Set(nodesOf(plan).flatMap((node) => (node.kind === 'scan' ? node.relation : [])))];
}
