/** The functions and operators of arrays. Places count from 1. */

import { SqlError } from '../../errors.js';
import { MAX_ARRAY_LENGTH } from '../../limits.js';
import { checkArrayLength, itemsOf, toArray } from '../../values/array.js';
import { joinText } from '../../values/failures.js';
import { comparator } from '../../values/order.js';
import { toText } from '../../values/text.js';
import { elementOf } from '../../values/type-names.js';
import type { Type, Value } from '../../values/types.js';
import { membership } from '../form-runners.js';
import { type Overload, overload, prepared, SAFE, type Site, withOptional } from '../overload.js';

const TAKES_NULLS = { takesNulls: true } as const;
const TWO = ['T[]', 'T[]'] as const;

const elementAt = ({ types }: Site) => elementOf(types[0]) as Type;
const itemsOrNone = (array: string | null) => (array === null ? [] : itemsOf(array));

const append = (array: string | null, item: Value) => toArray([...itemsOrNone(array), item]);
const prepend = (item: Value, array: string | null) => toArray([item, ...itemsOrNone(array)]);
const concatenate = (a: string | null, b: string | null) =>
  a === null || b === null ? (a ?? b) : toArray(itemsOf(a).concat(itemsOf(b)));

/** An empty array has no dimension, and any other has just the first. */
function lengthIn(array: string, dimension: number): number | null {
  return (dimension === 1 && itemsOf(array).length) || null;
}

/** A function of an array's items and a test for being no different from its second argument. */
function searching<Result extends Value>(
  run: (items: Value[], isSought: (item: Value) => boolean, third: never) => Result,
) {
  return (site: Site) => {
    const compare = comparator(elementAt(site));
    return (array: string | null, sought: Value, third?: Value) => {
      const isSought = (item: Value) =>
        item === null || sought === null ? item === sought : compare(item, sought) === 0;
      return array === null ? null : run(itemsOf(array), isSought, third as never);
    };
  };
}

function position(
  items: Value[],
  isSought: (item: Value) => boolean,
  start: number | null = 1,
): number | null {
  if (start === null && items.length > 0)
    throw new SqlError('null_value_not_allowed', 'initial position must not be null');
  return items.findIndex((item, i) => i + 1 >= (start as number) && isSought(item)) + 1 || null;
}

/** Whether all, or some, of the items of `b` are in `a`. A NULL is in nothing. */
function holds(site: Site, a: string, how: 'every' | 'some', b: string): boolean {
  const isInA = membership(elementAt(site), itemsOf(a));
  return itemsOf(b)[how]((item) => item !== null && isInA(item) === true);
}

/** A NULL separator splits between characters, and a piece that equals `asNull` is NULL. */
export function splitString(
  text: string,
  separator: string | null,
  asNull: string | null = null,
): (string | null)[] {
  if (text === '') return [];
  const most = MAX_ARRAY_LENGTH + 1;
  const pieces =
    separator === null
      ? [...text.slice(0, 2 * most)]
      : separator === ''
        ? [text]
        : text.split(separator, most);
  checkArrayLength(pieces.length);
  return pieces.map((piece) => (piece === asNull ? null : piece));
}

function joiner(site: Site) {
  const element = elementAt(site);
  return (array: string | null, separator: string | null, forNull: string | null = null) => {
    if (array === null || separator === null) return null;
    const texts = itemsOf(array).flatMap((item) => (item === null ? (forNull ?? []) : toText(element, item)));
    return joinText(texts, separator);
  };
}

export const ARRAYS: readonly Overload[] = [
  overload('cardinality', ['T[]'], 'int4', (array) => itemsOf(array).length, SAFE),
  ...['array_length', 'array_upper'].map((name) => overload(name, ['T[]', 'int4'], 'int4', lengthIn, SAFE)),
  overload(
    'array_lower',
    ['T[]', 'int4'],
    'int4',
    (array, dimension) => lengthIn(array, dimension) && 1,
    SAFE,
  ),
  overload('array_ndims', ['T[]'], 'int4', (array) => lengthIn(array, 1) && 1, SAFE),
  ...['||', 'array_cat'].map((name) => overload(name, TWO, 'T[]', concatenate, TAKES_NULLS)),
  ...['||', 'array_append'].map((name) => overload(name, ['T[]', 'T'], 'T[]', append, TAKES_NULLS)),
  ...['||', 'array_prepend'].map((name) => overload(name, ['T', 'T[]'], 'T[]', prepend, TAKES_NULLS)),
  ...withOptional(
    1,
    prepared('array_position', ['T[]', 'T', 'int4'], 'int4', searching(position), TAKES_NULLS),
  ),
  prepared(
    'array_positions',
    ['T[]', 'T'],
    'int4[]',
    searching((items, isSought) => toArray(items.flatMap((item, i) => (isSought(item) ? i + 1 : [])))),
    TAKES_NULLS,
  ),
  prepared(
    'array_remove',
    ['T[]', 'T'],
    'T[]',
    searching((items, isSought) => toArray(items.filter((item) => !isSought(item)))),
    TAKES_NULLS,
  ),
  prepared(
    'array_replace',
    ['T[]', 'T', 'T'],
    'T[]',
    searching((items, isSought, to) => toArray(items.map((item) => (isSought(item) ? to : item)))),
    TAKES_NULLS,
  ),
  prepared('@>', TWO, 'boolean', (site) => (a, b) => holds(site, a, 'every', b), SAFE),
  prepared('<@', TWO, 'boolean', (site) => (a, b) => holds(site, b, 'every', a), SAFE),
  prepared('&&', TWO, 'boolean', (site) => (a, b) => holds(site, a, 'some', b), SAFE),
  ...withOptional(
    1,
    prepared('array_to_string', ['T[]', 'varchar', 'varchar'], 'varchar', joiner, TAKES_NULLS),
  ),
  ...withOptional(
    1,
    overload(
      'string_to_array',
      ['varchar', 'varchar', 'varchar'],
      'varchar[]',
      (text, separator, asNull) => (text === null ? null : toArray(splitString(text, separator, asNull))),
      TAKES_NULLS,
    ),
  ),
];
