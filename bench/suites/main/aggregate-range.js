import { readRange } from './file-ranges.js';
import { OpenWindows } from './open-windows.js';
import { isKept } from './rules.js';

/** Runs the job over a range of the file, handing each window to `onClosed`. Gives those still open. */
export function aggregateRange(range, onClosed) {
  const windows = new OpenWindows();
  for (const lines of readRange(range)) {
    for (const line of lines) {
      const event = JSON.parse(line);
      if (isKept(event)) windows.add(event);
    }
    for (const rows of windows.closeDue()) onClosed(rows);
  }
  return windows;
}
