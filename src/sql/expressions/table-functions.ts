/** The functions that give rows. Unless one `takesNulls`, it gives none if an argument is NULL. */
import { itemsOf, toArray } from '../values/array.js';
import { badArgument } from '../values/failures.js';
import { addInt8, floorInt8, type Int8, subtractInt8, toInt8 } from '../values/int8.js';
import { compareIntervals, partsOfInterval, shiftTimestamp } from '../values/interval.js';
import { entriesOf, type Json, toJsonb } from '../values/jsonb.js';
import { addNumeric, compareNumerics, isFiniteNumeric, signOfNumeric } from '../values/numeric.js';
import type { Row, Type, Value } from '../values/types.js';
import { splitString } from './functions/arrays.js';
import { asArray, asObject, textOfJson } from './functions/jsonb-reading.js';
import { capturesOf, compileSingle, splitByRegex } from './functions/patterns.js';
import { type HeldAll, type Pattern, remembered, type Signature, withOptional } from './overload.js';
import { compileRegex } from './patterns/regex.js';
import { exactCandidate } from './pick-overload.js';

export interface TableOverload extends Signature {
  readonly name: string;
  /** The names and types of its columns. */
  readonly outputs: Readonly<Record<string, Pattern>>;
  readonly takesNulls?: true;
  run(...values: Value[]): Iterable<Row>;
}

function table<const Args extends readonly Pattern[]>(
  name: string,
  args: Args,
  outputs: Pattern | TableOverload['outputs'],
  run: (...values: HeldAll<Args>) => Iterable<Row>,
): TableOverload {
  const columns = typeof outputs === 'string' ? { [name]: outputs } : outputs;
  return { name, args, outputs: columns, run: run as unknown as TableOverload['run'] };
}

function* rowsOf(values: Iterable<Value>): Iterable<Row> {
  for (const value of values) yield [value];
}

const TEXTS = ['varchar', 'varchar', 'varchar'] as const;
const regexOf = remembered(compileRegex);
const splitterOf = remembered(compileSingle);

function* regexpMatches(text: string, pattern: string, flags = ''): Iterable<Row> {
  for (const match of regexOf(pattern, flags).matches(text)) {
    yield [toArray(capturesOf(match))];
    if (!flags.includes('g')) return;
  }
}

function jsonbWalks(suffix: string, value: Type, give: (json: Json) => Value): TableOverload[] {
  return [
    table(`jsonb_array_elements${suffix}`, ['jsonb'], { value }, (json) => rowsOf(asArray(json).map(give))),
    table(`jsonb_each${suffix}`, ['jsonb'], { key: 'varchar', value }, (json) =>
      entriesOf(asObject(json)).map(([key, item]) => [key, give(item)]),
    ),
  ];
}

function checkStep(sign: number): void {
  if (sign === 0) throw badArgument('step size cannot equal zero');
}

function* integerSeries(start: Int8, stop: Int8, step: Int8 = 1): Iterable<Row> {
  checkStep(Number(step));
  if ([start, stop, step].every((each) => typeof each === 'number')) {
    for (let at = start as number; step > 0 ? at <= stop : at >= stop; at += step as number) yield [at];
  } else
    for (let at = BigInt(start); step > 0 ? at <= stop : at >= stop; at += BigInt(step)) yield [toInt8(at)];
}

function* numericSeries(start: string, stop: string, step = '1'): Iterable<Row> {
  if (![start, stop, step].every(isFiniteNumeric))
    throw badArgument('a series must have finite ends and steps');
  const sign = signOfNumeric(step);
  checkStep(sign);
  for (let at = start; sign * compareNumerics(at, stop) <= 0; at = addNumeric(at, step)) yield [at];
}

function* timeSeries(start: Int8, stop: Int8, step: string): Iterable<Row> {
  const sign = compareIntervals(step, '0 0 0');
  checkStep(sign);
  const parts = partsOfInterval(step);
  for (let at = start; sign > 0 ? at <= stop : at >= stop; ) {
    yield [at];
    const next = shiftTimestamp(at, parts);
    // A step such as '1 month -29 days' can stand still in February.
    if (next === at) throw badArgument('the series does not advance');
    at = next;
  }
}

/** The starts of the windows that hold `time`, earliest first. */
function* hop(time: Int8, slide: Int8, size: Int8, offset: Int8): Iterable<Row> {
  const first = addInt8(floorInt8(subtractInt8(time, size), slide, offset), slide);
  for (let start = first; start <= time; start = addInt8(start, slide)) yield [start];
}

/** `unnest(a, b, …)` goes on to the end of the longest. */
function* zip(...arrays: Value[]): Iterable<Row> {
  const lists = arrays.map((array) => (array === null ? [] : itemsOf(array as string)));
  const length = Math.max(...lists.map((list) => list.length));
  for (let i = 0; i < length; i++) yield lists.map((list) => list[i] ?? null);
}

/** psql reads the options of a source with it. Each is `name=value`, or a name alone. */
function optionRows(options: string): Row[] {
  return itemsOf(options).map((option) => {
    if (option === null) throw badArgument('an option cannot be NULL');
    const [name, ...rest] = (option as string).split('=');
    return [name, rest.length > 0 ? rest.join('=') : null];
  });
}

export const TABLE_FUNCTIONS: readonly TableOverload[] = [
  ...(['int4', 'int8'] as const).flatMap((type) =>
    withOptional(1, table('generate_series', [type, type, type], type, integerSeries)),
  ),
  ...withOptional(1, table('generate_series', ['numeric', 'numeric', 'numeric'], 'numeric', numericSeries)),
  ...(['timestamp', 'timestamptz'] as const).map((type) =>
    table('generate_series', [type, type, 'interval'], type, timeSeries),
  ),
  ...jsonbWalks('', 'jsonb', toJsonb),
  ...jsonbWalks('_text', 'varchar', textOfJson),
  table('jsonb_object_keys', ['jsonb'], 'varchar', (json) => entriesOf(asObject(json)).map(([key]) => [key])),
  ...withOptional(1, table('regexp_matches', TEXTS, 'varchar[]', regexpMatches)),
  ...withOptional(
    1,
    table('regexp_split_to_table', TEXTS, 'varchar', (text, pattern, flags) =>
      rowsOf(splitByRegex(text, splitterOf(pattern, flags))),
    ),
  ),
  ...withOptional<TableOverload>(1, {
    ...table('string_to_table', TEXTS, 'varchar', (text, separator, asNull) =>
      rowsOf(splitString(text ?? '', separator, asNull)),
    ),
    takesNulls: true,
  }),
  table(
    'pg_options_to_table',
    ['varchar[]'],
    { option_name: 'varchar', option_value: 'varchar' },
    optionRows,
  ),
  table('unnest', ['T[]'], 'T', (array) => rowsOf(itemsOf(array))),
  table('generate_subscripts', ['T[]', 'int4'], 'int4', (array, dimension) =>
    dimension === 1 ? integerSeries(1, itemsOf(array).length) : [],
  ),
];

/** For a call that has been resolved, or for 'hop', which only the binder names. */
export function tableFunction(name: string, types: readonly Type[]): (...args: Value[]) => Iterable<Row> {
  if (name === 'unnest' && types.length > 1) return zip;
  const named = TABLE_FUNCTIONS.filter((each) => each.name === name);
  const found =
    name === 'hop'
      ? table(name, ['int8', 'int8', 'int8', 'int8'], 'int8', hop)
      : exactCandidate(named, types)?.signature;
  if (!found) throw new Error(`the plan calls ${name}(${types.join(', ')}), which has no such overload`);
  return found.takesNulls ? found.run : (...args) => (args.includes(null) ? [] : found.run(...args));
}
