// RxJS over a file stream: `map` and `filter` for each line, then one custom operator that holds the
// windows. `groupBy` with `reduce` would make a subject for each key and window, and be far slower.
import { concatMap, filter, from, lastValueFrom, map, Observable, tap } from 'rxjs';
import { OpenWindows } from './open-windows.js';
import { isKept } from './rules.js';
import { lineSplitter, readTextChunks } from './text-chunks.js';

export async function run(path, consume) {
  await lastValueFrom(
    from(readTextChunks(path)).pipe(
      concatMap(lineSplitter()),
      map((line) => JSON.parse(line)),
      filter(isKept),
      aggregateInWindows,
      tap(consume),
    ),
  );
}

function aggregateInWindows(events) {
  return new Observable((subscriber) => {
    const windows = new OpenWindows();
    return events.subscribe({
      next(event) {
        windows.add(event);
        for (const rows of windows.closeDue()) subscriber.next(rows);
      },
      error: (error) => subscriber.error(error),
      complete() {
        for (const rows of windows.closeAll()) subscriber.next(rows);
        subscriber.complete();
      },
    });
  });
}
