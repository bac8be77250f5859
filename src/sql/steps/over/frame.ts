/** Which rows are in each row's frame. */
import { SqlError } from '../../errors.js';
import { evaluate } from '../../expressions/compile.js';
import type { Frame, FrameEdge } from '../../plan/plan.js';
import { type Edge, rangeEdge } from './range-edge.js';
import { type Reach, widest } from './reach.js';
import { Runs, type Stretch } from './stretch.js';
import type { Setting } from './window-function.js';

/**
 * A start and an end for each piece of a frame. EXCLUDE leaves a piece on each side of its hole, and
 * with TIES the row itself between them. A piece may be empty, but never ends before it starts.
 */
export type Pieces = readonly number[];

export interface Framing {
  readonly back: Reach;
  readonly ahead: Reach;
  /** True if the first piece begins with the partition, which `back` does not count. */
  readonly isRunning: boolean;
  over(stretch: Stretch): (i: number) => Pieces;
}

type EdgedFrame = Exclude<Frame, { unit: 'session' }>;

export function framingOf(frame: Frame, setting: Setting): Framing {
  if (frame.unit === 'session') return sessionFraming(frame.gap, setting);
  const { unit, start, end, exclude } = frame;
  const isRunning = start.kind === 'unbounded';
  const excludesPeers = exclude === 'group' || exclude === 'ties';
  const reachOf = (side: 'preceding' | 'following'): Partial<Reach>[] => [
    unit === 'rows' ? {} : { groups: 0 },
    ...[start, end].map((edge) => (edge.kind === side ? reachOfEdge(unit, edge, setting) : {})),
  ];
  const edges = [edgeOf(unit, start, false, setting), edgeOf(unit, end, true, setting)];
  return {
    back: widest([...reachOf('preceding'), isRunning && excludesPeers ? { groups: 0 } : {}]),
    ahead: widest([...reachOf('following'), end.kind === 'unbounded' ? { rows: Infinity } : {}]),
    isRunning,
    over(stretch) {
      const [startOf, endOf] = edges.map((edge) => edge(stretch));
      return (i) => {
        const from = startOf(i);
        const to = Math.max(from, endOf(i));
        if (exclude === 'nothing') return [from, to];
        const inside = (place: number): number => Math.min(Math.max(place, from), to);
        const holeStart = inside(excludesPeers ? stretch.peers.startOf(i) : i);
        const holeEnd = inside(excludesPeers ? stretch.peers.startOf(i, 1) : i + 1);
        if (exclude === 'ties') return [from, holeStart, inside(i), inside(i + 1), holeEnd, to];
        return [from, holeStart, holeEnd, to];
      };
    },
  };
}

function sessionFraming(gap: number, { axis }: Setting): Framing {
  const reach = widest([{ gap }]);
  return {
    back: reach,
    ahead: reach,
    isRunning: false,
    over({ rows }) {
      const sessions = new Runs(rows, (a, b) => axis.areLinked(a, b, gap));
      return (i) => [sessions.startOf(i), sessions.startOf(i, 1)];
    },
  };
}

function reachOfEdge(unit: EdgedFrame['unit'], edge: FrameEdge, setting: Setting): Partial<Reach> {
  return { [unit === 'range' ? 'distance' : unit]: sizeOf(edge, setting) };
}

function sizeOf(edge: FrameEdge, { axis, environment }: Setting): number {
  if (!('offset' in edge)) return 0;
  const offset = evaluate(edge.offset, environment);
  if (offset === null) throw new SqlError('null_value_not_allowed', 'the offset of a frame must not be null');
  const size = axis.lengthOf(edge.offset.type, offset);
  if (size >= 0) return size;
  throw new SqlError('invalid_preceding_or_following_size', 'the offset of a frame must not be negative');
}

function edgeOf(unit: EdgedFrame['unit'], edge: FrameEdge, isEnd: boolean, setting: Setting): Edge {
  if (edge.kind === 'unbounded') return (stretch) => () => (isEnd ? stretch.rows.length : 0);
  const side = edge.kind === 'preceding' ? -1 : 1;
  if (unit === 'range' && 'offset' in edge) return rangeEdge(edge.offset, side, isEnd, setting);
  const shift = side * sizeOf(edge, setting) + Number(isEnd);
  if (unit !== 'rows') return (stretch) => (i) => stretch.peers.startOf(i, shift);
  return (stretch) => (i) => Math.min(Math.max(i + shift, 0), stretch.rows.length);
}
