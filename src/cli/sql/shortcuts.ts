/** What a user of psql types at a prompt by habit. */
export const HELP = `\
SELECT * FROM 'logs/*.jsonl';   query files
\\d                              list the tables, views, sources and sinks
\\dt \\dv \\dm \\df                 list the tables, views, materialized views or functions
\\d name, \\d 'file'              show the columns
\\q                              leave
`;

const LISTS = new Map([
  [
    'd',
    "SELECT table_name AS name, lower(table_type) AS kind FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 1;",
  ],
  ['dt', 'SHOW TABLES;'],
  ['dv', 'SHOW VIEWS;'],
  ['dm', 'SHOW MATERIALIZED VIEWS;'],
  ['df', 'SHOW FUNCTIONS;'],
]);

/** The SQL that the first line of a statement stands for, or undefined if it needs `HELP`. */
export function expand(line: string): string | undefined {
  const typed = line.trim().replace(/;$/, '');
  if (typed.toLowerCase() === 'help') return undefined;
  if (!typed.startsWith('\\')) return line;
  const [, command = '', name] = /^\\(\w+)\+?\s*(.*)$/.exec(typed) ?? [];
  if (name) return command === 'd' ? `DESCRIBE ${name};` : undefined;
  return LISTS.get(command);
}
