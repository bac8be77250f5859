export { type CsvOptions, csv } from '../connectors/files/csv.js';
export { type JsonlOptions, jsonl } from '../connectors/files/jsonl.js';
export { type LinesOptions, lines } from '../connectors/files/lines.js';
