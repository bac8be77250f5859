/** Following files that grow, and that are rotated and truncated as logs are. */
export { followFile } from './follow-file.js';
export { markFollowed } from './followed-files.js';
export { LogFolder } from './log-folder.js';
