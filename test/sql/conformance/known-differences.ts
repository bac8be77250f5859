/** The queries whose answers differ from those that the scripts expect, by file and line, each with the reason. */
export const KNOWN_DIFFERENCES: Readonly<Record<string, string>> = {
  'e2e_test/streaming/join/full_outer_join_global_agg.slt.part:106':
    'It expects no rows from a FULL JOIN of two rows whose keys are NULL. PostgreSQL gives both rows, and so does millrace.',
};
