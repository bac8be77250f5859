/** How far a window function looks from a row. It tells which rows a change affects, and which can be freed. */
import type { Row } from '../../values/types.js';
import type { RowOrder } from '../ordered/changes.js';
import type { Axis } from './axis.js';

/** In one direction. A row is within it if any of these says so. */
export interface Reach {
  /** May be `Infinity`. */
  readonly rows: number;
  /** Groups of peers beyond the row's own, or -1 for not even that. */
  readonly groups: number;
  /** Along the sort column, or -1. */
  readonly distance: number;
  /** As far as rows follow each other at less than this. */
  readonly gap: number;
  /** Until `count` values at `position` have been met that are not NULL. */
  readonly values: readonly { readonly position: number; readonly count: number }[];
}

export const NOWHERE: Reach = { rows: 0, groups: -1, distance: -1, gap: 0, values: [] };
export const EVERYWHERE: Reach = { ...NOWHERE, rows: Infinity };

export function widest(reaches: readonly Partial<Reach>[]): Reach {
  const most = (part: Exclude<keyof Reach, 'values'>): number =>
    Math.max(NOWHERE[part], ...reaches.map((reach) => reach[part] ?? -1));
  const values = reaches.flatMap((reach) => reach.values ?? []);
  return { rows: most('rows'), groups: most('groups'), distance: most('distance'), gap: most('gap'), values };
}

/** A row, or a watermark, which stands for a row that may yet come. */
export type Anchor = Row | number;

/** What measuring needs to know of the order. */
export interface Ordering {
  readonly peers: RowOrder;
  readonly axis: Axis;
}

/** How many rows are within `reach` of `anchor`. `rowAt` gives them going outward, from 0 on. */
export function extent(
  { peers, axis }: Ordering,
  reach: Reach,
  anchor: Anchor,
  rowAt: (steps: number) => Row | undefined,
): number {
  const missing = reach.values.map(({ count }) => count);
  let previous = anchor;
  let groups = 0;
  let isLinked = reach.gap > 0;
  for (let steps = 0; ; steps++) {
    const row = rowAt(steps);
    if (!row) return steps;
    if (groups <= reach.groups && (typeof previous === 'number' || peers(previous, row) !== 0)) groups++;
    isLinked &&= axis.areLinked(previous, row, reach.gap);
    let isWithin = steps < reach.rows || groups <= reach.groups || isLinked;
    isWithin ||= reach.distance >= 0 && axis.areNear(anchor, row, reach.distance);
    for (let i = 0; i < missing.length; i++) {
      isWithin ||= missing[i] > 0;
      if (row[reach.values[i].position] !== null) missing[i]--;
    }
    if (!isWithin) return steps;
    previous = row;
  }
}
