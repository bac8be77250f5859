/** Aggregates whose result holds all their rows. */
import { SqlError } from '../errors.js';
import { MAX_STRING_LENGTH } from '../limits.js';
import { toArray } from '../values/array.js';
import { parseText } from '../values/text.js';
import type { Row, Type, Value } from '../values/types.js';
import { scalar } from './scalar.js';
import type { Tally } from './tally.js';

function checkLength(length: number): void {
  if (length <= MAX_STRING_LENGTH) return;
  const reason = `the result of an aggregate may have at most ${MAX_STRING_LENGTH} characters`;
  throw new SqlError('program_limit_exceeded', reason);
}

export function stringAgg(position: number, separatorPosition: number): Tally {
  return {
    blank: [null],
    isReversible: false,
    showsOrder: true,
    add(cells, at, row, weight) {
      const value = row[position] as string | null;
      if (value === null) return;
      const next = (row[separatorPosition] ?? '') + value;
      const start = (cells[at] as string | null) ?? value;
      const repeats = cells[at] === null ? weight - 1 : weight;
      checkLength(start.length + next.length * repeats);
      cells[at] = start + next.repeat(repeats);
    },
    result: (cells, at) => cells[at] as Value,
  };
}

/** Its cells are the items, and about how long their text is. */
function collection(itemOf: (row: Row) => Value, finish: (items: Value[]) => Value): Tally {
  return {
    blank: [null, 0],
    isReversible: false,
    showsOrder: true,
    add(cells, at, row, weight) {
      const item = itemOf(row);
      (cells[at + 1] as number) += (String(item).length + 1) * weight;
      checkLength(cells[at + 1] as number);
      cells[at] ??= [];
      for (let i = 0; i < weight; i++) (cells[at] as Value[]).push(item);
    },
    result: (cells, at) => (cells[at] === null ? null : finish(cells[at] as Value[])),
  };
}

export function arrayAgg(position: number): Tally {
  return collection((row) => row[position], toArray);
}

function jsonbAt(position: number, type: Type): (row: Row) => Value {
  const toJsonb = scalar('to_jsonb', type);
  return (row) => toJsonb([row[position]]) ?? 'null';
}

export function jsonbAgg(position: number, type: Type): Tally {
  return collection(jsonbAt(position, type), (items) => `[${items.join(', ')}]`);
}

export function jsonbObjectAgg(positions: readonly number[], [keyType, type]: readonly Type[]): Tally {
  const [keyOf, valueAt] = [jsonbAt(positions[0], keyType), jsonbAt(positions[1], type)];
  function memberOf(row: Row): string {
    if (row[positions[0]] === null)
      throw new SqlError('invalid_parameter_value', 'field name must not be null');
    const key = keyOf(row) as string;
    return `${key.startsWith('"') ? key : `"${key}"`}: ${valueAt(row)}`;
  }
  // Parsing sorts the keys, and of equal ones keeps the last.
  return collection(memberOf, (members) => parseText('jsonb', `{${members.join(', ')}}`));
}
