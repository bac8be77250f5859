/**
 * An array that can hold anything. V8 stores an array of only numbers in another way, and converts
 * it, number by number, when it meets code that also handles other arrays.
 */
export function filled<T>(length: number, value: T): T[] {
  return new Array(length).fill(null).fill(value);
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
