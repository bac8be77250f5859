import { KEY_GROUPS } from '../core/keys.js';

/** The key groups from `from` up to, but not including, `to`. */
export type GroupRange = readonly [from: number, to: number];

/** The groups whose keys `shareOf` gives to `share`. */
export function groupsOf(share: number, shares: number): GroupRange {
  return [Math.ceil((share * KEY_GROUPS) / shares), Math.ceil(((share + 1) * KEY_GROUPS) / shares)];
}

const hasGroups = ([from, to]: GroupRange): boolean => from < to;

export function within(ranges: readonly GroupRange[], [start, end]: GroupRange): GroupRange[] {
  return ranges.map(([from, to]): GroupRange => [Math.max(from, start), Math.min(to, end)]).filter(hasGroups);
}

export function without(ranges: readonly GroupRange[], [start, end]: GroupRange): GroupRange[] {
  return [...within(ranges, [0, start]), ...within(ranges, [end, KEY_GROUPS])];
}
