/** Aggregates of booleans and bits, and `count`. */
import { mergeCounts, type Tally } from './tally.js';
import { toWhole, type Whole } from './whole.js';

/** With no position it is `count(*)`. */
export function count(position: number | undefined): Tally {
  return {
    blank: [0],
    isReversible: true,
    add(cells, at, row, weight) {
      if (position === undefined || row[position] !== null) (cells[at] as number) += weight;
    },
    merge(cells, at, other, from) {
      (cells[at] as number) += other[from] as number;
    },
    result: (cells, at) => cells[at] as number,
  };
}

/** One row that is `decisive` settles it: true for `bool_or`, and false for `bool_and`. */
export function logical(position: number, decisive: boolean): Tally {
  return {
    blank: [0, 0],
    isReversible: true,
    add(cells, at, row, weight) {
      if (row[position] !== null) (cells[row[position] === decisive ? at : at + 1] as number) += weight;
    },
    merge: mergeCounts(2),
    result: (cells, at) => (cells[at] !== 0 ? decisive : cells[at + 1] !== 0 ? !decisive : null),
  };
}

const BITWISE = {
  bit_and: (a: bigint, b: bigint) => a & b,
  bit_or: (a: bigint, b: bigint) => a | b,
  bit_xor: (a: bigint, b: bigint) => a ^ b,
};

/** Its cells are a count and the bits. */
export function bitwise(position: number, name: keyof typeof BITWISE): Tally {
  const combine = (a: unknown, b: unknown): Whole =>
    toWhole(BITWISE[name](BigInt(a as Whole), BigInt(b as Whole)));
  const isXor = name === 'bit_xor';
  return {
    blank: [0, name === 'bit_and' ? -1 : 0],
    isReversible: isXor,
    add(cells, at, row, weight) {
      if (row[position] === null) return;
      (cells[at] as number) += weight;
      if (!isXor || weight % 2 !== 0) cells[at + 1] = combine(cells[at + 1], row[position]);
    },
    merge(cells, at, other, from) {
      (cells[at] as number) += other[from] as number;
      cells[at + 1] = combine(cells[at + 1], other[from + 1]);
    },
    result: (cells, at) => (cells[at] === 0 ? null : (cells[at + 1] as Whole)),
  };
}
