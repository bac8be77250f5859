import type { Clock } from '../core/platform.js';

/** `setTimeout` fires at once if it is given more than this. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsedMs: () => performance.now(),

  after(delayMs, callback, kind) {
    let timer: NodeJS.Timeout;
    const arm = (leftMs: number): void => {
      if (leftMs > MAX_TIMEOUT_MS) timer = setTimeout(arm, MAX_TIMEOUT_MS, leftMs - MAX_TIMEOUT_MS);
      else timer = setTimeout(callback, Math.max(0, Math.ceil(leftMs)));
      if (kind === 'watchdog') timer.unref();
    };
    arm(delayMs);
    return () => clearTimeout(timer);
  },
};
