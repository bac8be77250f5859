import type { Row, Value } from '../../values/types.js';
import type { Range, SideShape } from './side.js';

/**
 * A join as its steps see it. Only the left side is ever kept without a match: a right join has its
 * sides swapped, and a full join is a left join plus the `'unmatched'` rows of the other side, padded.
 */
export interface JoinSpec {
  readonly type: 'inner' | 'left' | 'unmatched' | 'semi' | 'anti' | 'single' | 'mark';
  readonly left: SideShape;
  readonly right: SideShape;
  /** How many columns of each side an output row has, if it has that side. */
  readonly leftWidth: number;
  readonly rightWidth: number;
  /** True if an output row has the right side first. */
  readonly isSwapped: boolean;
  readonly residual: ((left: Row, right: Row) => Value) | undefined;
  /** Of a mark join, unless it is always true. */
  readonly test: ((left: Row, right: Row) => Value) | undefined;
  /** The rows of the other side that a row's band reaches. The range is good until the next call. */
  readonly rightsNear: ((left: Row) => Range) | undefined;
  readonly leftsNear: ((right: Row) => Range) | undefined;
}
