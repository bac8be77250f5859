/** Gives the state in a `stateDir` to the operators of a program that may have changed since. */
import { MillraceError } from '../../core/errors.js';
import { type GraphNode, isReturned } from '../../plan/graph.js';
import type { Identity, OperatorState, SavedOperator } from '../../state/commits/commit.js';

/** What these keep says how far the job has got. Where a plan has only one of them, it needs no name. */
const BOOKKEEPING = ['from', 'eventTime', 'sink'];

export function identityOf(node: GraphNode): Identity {
  const { name, kind, inputs, layout, options } = node;
  return {
    name,
    isNamed: options.name !== undefined || kind === 'input' || isReturned(node),
    kind,
    inputs,
    layout,
  };
}

/**
 * For each node, the state that it starts from, if any. State that fits no node is an error, unless
 * `mayDrop` names it.
 */
export function matchState(
  saved: readonly SavedOperator[],
  nodes: readonly GraphNode[],
  mayDrop: readonly string[],
  folder: string,
): (OperatorState | undefined)[] {
  const now = nodes.map(identityOf);
  const isSamePlan = shapeOf(saved) === shapeOf(now);
  const savedNames = new Set(saved.filter(({ isNamed }) => isNamed).map(({ name }) => name));
  const wasUnnamed = ({ name, isNamed }: Identity): boolean => !isNamed || !savedNames.has(name);

  function heirOf(old: SavedOperator, id: number): Identity | undefined {
    const namesake = now.find(({ name, isNamed }) => isNamed && name === old.name);
    if (old.kind === 'input' && !namesake) return onlyOne((each) => each.kind === 'input');
    if (old.isNamed) return namesake;
    if (isSamePlan) return wasUnnamed(now[id]) ? now[id] : undefined;
    const alike = (each: Identity): boolean => wasUnnamed(each) && differenceOf(old, each) === undefined;
    return BOOKKEEPING.includes(old.kind) ? onlyOne(alike) : undefined;
  }

  function onlyOne(isAlike: (each: Identity) => boolean): Identity | undefined {
    const [before, after] = [saved.filter(isAlike), now.filter(isAlike)];
    return before.length === 1 && after.length === 1 ? after[0] : undefined;
  }

  const states: (OperatorState | undefined)[] = nodes.map(() => undefined);
  const problems: string[] = [];
  const orphans: string[] = [];
  for (const [id, old] of saved.entries()) {
    const heir = heirOf(old, id);
    const problem = heir ? differenceOf(old, heir) : whyNoHeir(old);
    if (heir && !problem) states[now.indexOf(heir)] = old;
    else if (holdsState(old, saved) && !mayDrop.includes(old.name)) {
      problems.push(`\n  "${old.name}": ${problem}`);
      orphans.push(old.name);
    }
  }
  if (problems.length === 0) return states;
  throw new MillraceError(
    'STATE_MISMATCH',
    `the state in "${folder}" does not fit this program:${problems.join('')}\n` +
      `  To go on without that state, start with { dropState: ${JSON.stringify([...mayDrop, ...orphans])} }`,
    { operator: orphans[0] },
  );
}

/** The plan without its names and options. The order in which a builder returns its ports is no part of it. */
function shapeOf(operators: readonly Identity[]): string {
  const steps = operators.filter((each) => !isReturned(each)).map(({ kind, inputs }) => `${kind} ${inputs}`);
  const ports = operators.filter(isReturned).map(({ name, inputs }) => `${name} ${inputs}`);
  return JSON.stringify([steps, ports.sort()]);
}

function differenceOf(old: Identity, heir: Identity): string | undefined {
  if (old.kind !== heir.kind) return `its kind has changed from ${old.kind} to ${heir.kind}`;
  const part = Object.keys({ ...old.layout, ...heir.layout }).find(
    (key) => old.layout[key] !== heir.layout[key],
  );
  return part && `its ${part} changed from ${old.layout[part]} to ${heir.layout[part]}`;
}

function whyNoHeir({ isNamed, kind }: Identity): string {
  if (isReturned({ kind })) return 'it has unread records, and the builder no longer returns it';
  return isNamed
    ? 'no operator has that name any more'
    : 'it has no name, and the plan has changed. Give it a { name } in the old program, start that once, and keep the name';
}

function holdsState(old: SavedOperator, all: readonly SavedOperator[]): boolean {
  const { stores, unkeyed, partitions = [], handle, unread, kind } = old;
  // An input's offset only counts its records. But its partition is also what a watermark is kept under.
  const hasPosition = kind !== 'input' || all.some((each) => each.kind === 'eventTime');
  return (
    stores !== undefined ||
    unkeyed !== undefined ||
    handle !== undefined ||
    (hasPosition && partitions.some(({ offset }) => offset > 0)) ||
    unread?.logs.some(({ end }) => end > unread.read) === true
  );
}
