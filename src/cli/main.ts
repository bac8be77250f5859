/** The command `millrace`. Each subcommand is a module of its own, which is loaded only if it is run. */
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../core/errors.js';
import { MAX_THREADS } from '../scheduler/cores.js';
import { complain, EXIT, watchOutput } from './terminal.js';

function wholeNumberUpTo(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 0 to ${most}.`);
  };
}

/** An empty one is most likely a variable that was never set. */
function notEmpty(text: string): string {
  if (text !== '') return text;
  throw new InvalidArgumentError("It can't be empty.");
}

function withDatabaseOptions(command: Command): Command {
  return command
    .option('--state-dir <dir>', 'keep the tables and views in this directory', notEmpty)
    .option('--threads <n>', 'worker threads (default: one for each core)', wholeNumberUpTo(MAX_THREADS))
    .option('--functions <module>', 'a module that exports sqlFunction() and sqlAggregate()', notEmpty);
}

function program(version: string): Command {
  const millrace = new Command('millrace')
    .description('Stream processing and streaming SQL')
    .version(version)
    .showHelpAfterError('(add --help for the usage)')
    .exitOverride();

  withDatabaseOptions(
    millrace
      .command('sql')
      .summary('run SQL on files, or on a stored database')
      .description('Runs SQL. With no query it is a prompt, or runs the script that is piped in.')
      .argument('[query]', 'one or more statements')
      .addOption(
        new Option('--format <format>', 'how to print rows')
          .choices(['table', 'jsonl', 'csv'])
          .default('table'),
      )
      .option('--follow', 'keep the answer current as the files grow'),
  )
    .addHelpText(
      'after',
      `\nExample:\n  millrace sql "SELECT status, count(*) FROM 'logs/*.jsonl' GROUP BY 1"`,
    )
    .action(async (query, options) => (await import('./sql.js')).runSql(query, options));

  withDatabaseOptions(
    millrace
      .command('serve')
      .summary('start a database for PostgreSQL clients')
      .description('Starts a database for psql and other PostgreSQL clients.')
      .option('--port <n>', 'the port, or 0 for any that is free', wholeNumberUpTo(65_535), 4566)
      .option('--host <address>', 'the address to listen on', notEmpty, '127.0.0.1')
      .option('--files <dir>', 'let clients read and write the files under this directory', notEmpty),
  )
    .addHelpText(
      'after',
      '\nClients must know MILLRACE_PASSWORD, if it is set. Any host but this machine needs it.',
    )
    .action(async (options) => (await import('./serve.js')).runServe(options));

  return millrace;
}

/** SQL that starts with a comment is no option. */
function shielded(argument: string): string {
  return /^--[^=]*\s/.test(argument) ? ` ${argument}` : argument;
}

export async function main(argv: readonly string[], version: string): Promise<void> {
  watchOutput();
  try {
    await program(version).parseAsync(argv.map(shielded));
  } catch (error) {
    // Commander has printed its own.
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
    else {
      complain('error', messageOf(error));
      process.exitCode = EXIT.failure;
    }
  }
}
