/** What the calling thread sends into the job. */
import type { Catalog } from '../plan/catalog.js';
import { nodesOf } from '../plan/shape.js';
import { inPieces } from '../steps/delta.js';
import type { Delta } from '../steps/step.js';
import type { TableWrite } from './engine-contract.js';
import { CHANNELS, numberPiece } from './graph/add-writes.js';
import { type Maintained, maintainedIn } from './graph/catalog-graph.js';
import { type Piece, packPicked } from './graph/piece.js';
import type { RowsPort } from './ports/rows-port.js';

/** For each relation that is scanned, the places of the columns that are read. */
type Scans = ReadonlyMap<number, ReadonlySet<number>>;

export class Intake {
  private readonly scans = new WeakMap<Catalog, Scans>();

  constructor(
    private readonly rows: RowsPort,
    private readonly crossesThreads: boolean,
  ) {}

  /** The rows of a table that nothing scans stay on the calling thread. */
  ofWrites(writes: readonly TableWrite[]): Piece[] {
    const { catalog } = this.rows;
    const scans = this.scans.get(catalog) ?? scansOf(maintainedIn(catalog));
    this.scans.set(catalog, scans);
    return writes.flatMap(({ relation, delta, clock }) => {
      const picks = scans.get(relation);
      if (!picks) return [];
      const pieces = this.piecesOf(CHANNELS.changes(relation), inPieces(delta.rows, delta.weights), picks);
      return clock === undefined ? pieces : [...pieces, numberPiece(CHANNELS.clock(relation), clock)];
    });
  }

  /** All that new views start from. */
  ofNewViews(views: readonly Maintained[]): Piece[] {
    const { relations, clocks } = this.rows;
    const backfill = (view: Maintained): Piece[] =>
      [...scansOf([view])].flatMap(([id, picks]) => {
        const rows = relations.get(id);
        return rows ? this.piecesOf(CHANNELS.backfill(id, view.id), rows.snapshot(), picks) : [];
      });
    return [
      ...views.flatMap((view) => [numberPiece(CHANNELS.start(view.id), 0), ...backfill(view)]),
      ...Array.from(clocks, ([table, clock]) => numberPiece(CHANNELS.clock(table), clock)),
    ];
  }

  private piecesOf(channel: string, deltas: Iterable<Delta>, picks: ReadonlySet<number>): Piece[] {
    return Array.from(deltas, (delta) => {
      const piece = { channel, ...delta };
      return this.crossesThreads ? packPicked(piece, picks) : piece;
    });
  }
}

function scansOf(views: readonly Maintained[]): Scans {
  const scans = new Map<number, Set<number>>();
  for (const node of views.flatMap(({ plan }) => nodesOf(plan))) {
    if (node.kind === 'scan')
      scans.set(node.relation, new Set([...(scans.get(node.relation) ?? []), ...node.picks]));
  }
  return scans;
}
