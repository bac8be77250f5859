/**
 * An array that can hold anything. V8 stores an array of only numbers in another way, and converts
 * it, number by number, when it meets code that also handles other arrays.
 */
export function filled<T>(length: number, value: T): T[] {
  return unfilled<T>(length).fill(value);
}

/** The same, for a caller that sets every item. */
export function unfilled<T>(length: number): T[] {
  const array = new Array(length);
  if (length > 0) array[0] = null;
  return array;
}

/** The same for a few items. V8 makes arrays quickly only at a place in the code that has never made a long one. */
export function newTuple<T>(length: number): T[] {
  const tuple = new Array(length);
  if (length > 0) tuple[0] = null;
  return tuple;
}

/** The same, with nothing in it yet. */
export function emptyArray<T>(): T[] {
  const array = filled<T | null>(1, null);
  array.pop();
  return array as T[];
}

const repeatedArrays = new WeakSet<readonly unknown[]>();

/** One value many times over, in an array that need not be read to know that. */
export function repeated<T>(length: number, value: T): readonly T[] {
  const array = filled(length, value);
  repeatedArrays.add(array);
  return array;
}

export function isRepeated(array: readonly unknown[]): boolean {
  return repeatedArrays.has(array);
}

/** The items that the first `count` of `picks` name. */
export function pickItems<T>(items: readonly T[], picks: Int32Array, count: number): T[] {
  const picked = new Array<T>(count);
  for (let i = 0; i < count; i++) picked[i] = items[picks[i]];
  return picked;
}

export function pickNumbers(numbers: Float64Array, picks: Int32Array, count: number): Float64Array {
  const picked = new Float64Array(count);
  for (let i = 0; i < count; i++) picked[i] = numbers[picks[i]];
  return picked;
}

/** The items of all `parts` as one array. `order` says which part each comes from. */
export function weave<T>(parts: readonly (readonly T[])[], order: Uint16Array): T[] {
  const woven = new Array<T>(order.length);
  const next = new Int32Array(parts.length);
  for (let i = 0; i < order.length; i++) woven[i] = parts[order[i]][next[order[i]]++];
  return woven;
}
