export { type CsvOptions, csv } from '../connectors/files/csv.js';
export { type JsonlOptions, jsonl } from '../connectors/files/jsonl.js';
export { type LinesOptions, lines } from '../connectors/files/lines.js';
export { type ToCsvOptions, toCsv } from '../connectors/files/sinks/to-csv.js';
export { type ToJsonlOptions, toJsonl } from '../connectors/files/sinks/to-jsonl.js';
