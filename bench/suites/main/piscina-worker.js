import { move, transferableSymbol, valueSymbol } from 'piscina';
import { packRange } from './packed-range.js';

export default function task(range) {
  const { message, buffers } = packRange(range);
  return move({ [valueSymbol]: message, [transferableSymbol]: buffers });
}
