/** Following files that grow, and that are rotated and truncated as logs are. */
export { followFile, markFollowed } from './follow-file.js';
export { LogFolder } from './log-folder.js';
