import type { Connector } from './connector.js';
import { fileConnector } from './file/file-connector.js';

/** By the value of the option `connector`. */
export const CONNECTORS: ReadonlyMap<string, Connector> = new Map([['file', fileConnector]]);
