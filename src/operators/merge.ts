import type { Operator, OperatorContext } from './operator.js';

/**
 * Passes on the records of all its inputs. Its watermark is the least of theirs. It saves nothing,
 * because after a restart the first barrier tells it each input's watermark again.
 */
export function merge<T>({ inputCount }: OperatorContext): Operator<T, T> {
  const watermarks = new Array<number>(inputCount).fill(-Infinity);
  return {
    onWatermark(watermark, out) {
      if (watermark <= watermarks[out.input]) return;
      const before = Math.min(...watermarks);
      watermarks[out.input] = watermark;
      const after = Math.min(...watermarks);
      if (after > before) out.advance(after);
    },
  };
}
