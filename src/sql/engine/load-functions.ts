import { importExports } from '../../scheduler/import-module.js';
import type { UserFunctions } from '../expressions/environment.js';
import { toUserFunctions } from '../expressions/user-functions.js';

/** The functions that the module at `url` exports. Each thread loads its own. */
export async function loadFunctions(url: string | undefined): Promise<UserFunctions> {
  return url === undefined ? new Map() : toUserFunctions(await importExports(url));
}
