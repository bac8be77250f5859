// What the main job is, for every contestant.

export const WINDOW_MS = 10_000;
export const MAX_DELAY_MS = 500;
export const isKept = (event) => event.type !== 'test';
