import type { Operator, OperatorContext } from './operator.js';

/** Passes on the records of all its inputs. Its watermark is the least of theirs. */
export function merge<T>({ restored, inputCount }: OperatorContext): Operator<T, T> {
  const watermarks =
    (restored as number[] | undefined)?.slice() ?? new Array<number>(inputCount).fill(-Infinity);
  return {
    onWatermark(watermark, out) {
      if (watermark <= watermarks[out.input]) return;
      const before = Math.min(...watermarks);
      watermarks[out.input] = watermark;
      const after = Math.min(...watermarks);
      if (after > before) out.advance(after);
    },
    save: () => watermarks.slice(),
  };
}
