import { tokenize } from './lexer.js';
import { isNeverClosed } from './quoted.js';

/** Whether text that is being typed needs no more lines: it ends with `;`, is only comments, or is past mending. */
export function isComplete(text: string): boolean {
  try {
    return (tokenize(text).at(-1)?.image ?? ';') === ';';
  } catch (error) {
    return !isNeverClosed(error);
  }
}
