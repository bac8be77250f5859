import { DAY } from '../../values/calendar.js';
import { partsOfInterval } from '../../values/interval.js';
import type { Row, Type, Value } from '../../values/types.js';

const HAS_FRACTIONS: readonly Type[] = ['float4', 'float8', 'numeric'];

/** The first sort column as plain numbers. They may be rounded, so `areNear` errs towards yes. */
export class Axis {
  constructor(
    readonly position: number,
    private readonly type: Type,
  ) {}

  /** A number is a place already. */
  placeOf(row: Row | number): number | null {
    if (typeof row === 'number') return row;
    const value = row[this.position];
    if (value === null) return null;
    return this.type === 'interval' ? microsOf(value as string, 30) : Number(value);
  }

  /** The most that an offset of RANGE can span. */
  lengthOf(type: Type, offset: Value): number {
    if (type !== 'interval') return Number(offset);
    const micros = Math.max(microsOf(offset as string, 28), microsOf(offset as string, 31));
    return this.type === 'date' ? Math.ceil(micros / DAY) : micros;
  }

  /** No place above this is within `distance` of `place`. */
  limitOf(place: number, distance: number): number {
    const limit = place + distance;
    const isExact =
      !HAS_FRACTIONS.includes(this.type) && Number.isSafeInteger(place) && Number.isSafeInteger(limit);
    return isExact ? limit : limit + (Math.abs(place) + distance) * 4 * Number.EPSILON;
  }

  areNear(a: Row | number, b: Row, distance: number): boolean {
    const [x, y] = [this.placeOf(a), this.placeOf(b)];
    return x !== null && y !== null && !(Math.max(x, y) > this.limitOf(Math.min(x, y), distance));
  }

  /** Whether two neighbours are in one session. NULLs make a session of their own. */
  areLinked(a: Row | number, b: Row, gap: number): boolean {
    const [x, y] = [this.placeOf(a), this.placeOf(b)];
    if (x === null || y === null) return x === y;
    const [p, q] = [typeof a === 'number' ? a : a[this.position], b[this.position]];
    const difference = typeof p === 'bigint' && typeof q === 'bigint' ? Number(p - q) : x - y;
    return Object.is(x, y) && !Number.isFinite(x) ? true : Math.abs(difference) < gap;
  }
}

function microsOf(interval: string, daysPerMonth: number): number {
  const { months, days, micros } = partsOfInterval(interval);
  return (months * daysPerMonth + days) * DAY + micros;
}
