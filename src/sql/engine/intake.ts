/** What the calling thread sends into the job. */
import type { Catalog } from '../plan/catalog.js';
import { nodesOf } from '../plan/shape.js';
import type { TableWrite } from './engine-contract.js';
import { CHANNELS, numberPiece } from './graph/add-writes.js';
import { type Maintained, maintainedIn } from './graph/catalog-graph.js';
import { type Piece, packPages } from './graph/piece.js';
import type { RowsPort } from './ports/rows-port.js';

/** For each relation that is scanned, the places of the columns that are read. */
type Scans = ReadonlyMap<number, ReadonlySet<number>>;

export class Intake {
  private readonly scans = new WeakMap<Catalog, Scans>();

  constructor(private readonly rows: RowsPort) {}

  /** The rows of a table that nothing scans stay on the calling thread. */
  ofWrites(writes: readonly TableWrite[]): Piece[] {
    const { catalog } = this.rows;
    const scans = this.scans.get(catalog) ?? scansOf(maintainedIn(catalog));
    this.scans.set(catalog, scans);
    return writes.flatMap(({ relation, changes, clock }) => {
      const picks = scans.get(relation);
      if (!picks) return [];
      const pieces = packPages(CHANNELS.changes(relation), changes, picks);
      return clock === undefined ? pieces : [...pieces, numberPiece(CHANNELS.clock(relation), clock)];
    });
  }

  /** All that new views start from. */
  ofNewViews(views: readonly Maintained[]): Piece[] {
    const { relations, clocks } = this.rows;
    const backfill = (view: Maintained): Piece[] =>
      [...scansOf([view])].flatMap(([id, picks]) => {
        const rows = relations.get(id);
        return rows ? packPages(CHANNELS.backfill(id, view.id), rows.pages, picks) : [];
      });
    return [
      ...views.flatMap((view) => [numberPiece(CHANNELS.start(view.id), 0), ...backfill(view)]),
      ...Array.from(clocks, ([table, clock]) => numberPiece(CHANNELS.clock(table), clock)),
    ];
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
