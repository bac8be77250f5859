/** Options that several operators have. */

import { aDuration, type Duration, toMs } from '../../core/duration.js';
import { anInteger, check, type Rule, rule } from '../../core/options.js';
import type { OperatorOptions } from '../../plan/plan.js';

/** The last argument of an operator that keeps a state for each key until it is told otherwise. */
export interface StateOptions extends OperatorOptions {
  /** Forgets a key when the stream's time is this far past its last record. Default: never. */
  readonly ttl?: Duration;
}

export const aFiniteDuration: Rule = rule(
  "a duration of 0 or more, such as '10s'",
  (value) => aDuration.accepts(value) && value !== Infinity,
);

export const aPositiveDuration: Rule = rule(
  "a duration above 0, such as '10s'",
  (value) => aFiniteDuration.accepts(value) && toMs(value) > 0,
);

/** Checks the arguments of an operator that lets `limit` records pass in each `per`. */
export function checkRate(where: string, limit: number, per: Duration): void {
  check(where, 'limit', limit, anInteger(1));
  check(where, 'per', per, aPositiveDuration);
}

export const stateRules = {
  ttl: rule("a duration above 0, such as '1d'", (value) => aDuration.accepts(value) && toMs(value) > 0),
};

export function ttlOf(options: StateOptions | undefined): number | undefined {
  const ttlMs = toMs(options?.ttl ?? Infinity);
  return ttlMs < Infinity ? ttlMs : undefined;
}

/** How a call appears in an error: with the operator's name, if it has been given one. */
export function whereOf(kind: string, options: OperatorOptions | undefined): string {
  return typeof options?.name === 'string' ? `${kind} "${options.name}"` : kind;
}
