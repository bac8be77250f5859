import type { Address } from '../../actors/behavior.js';
import { Fifo } from '../../core/fifo.js';
import { type Key, shareOf } from '../../core/keys.js';
import { sizeOf } from '../../mailbox/size.js';
import { type Batch, NO_MARKS, NO_ROWS, type Rows } from './batch.js';
import type { BatchMail, CreditMail, Post } from './mail.js';
import { encodeRows, packRows, pickRows } from './rows.js';
import { actorId, type Edge, mailboxLimits, type Vertex } from './topology.js';

interface Lane {
  readonly edge: Edge;
  readonly to: Address;
  readonly limits: { readonly capacity: number; readonly bytes: number };
  /** Sent, and not yet credited. */
  batches: number;
  bytes: number;
  readonly waiting: Fifo<BatchMail>;
}

/** The sending side of an operator's actor: it routes batches, and holds those that have no credit. */
export class Outbox {
  private waiting = 0;
  /** For each output edge, a lane to each actor that it reaches from this thread. */
  private readonly lanes: Lane[][];

  constructor(
    vertex: Vertex,
    private readonly thread: number,
    private readonly post: Post,
    /** Explains why some of `rows` can't cross threads. */
    private readonly explain: (rows: Rows, error: unknown) => unknown,
  ) {
    this.lanes = vertex.outputs.map((edge) =>
      (edge.to.route === 'local' ? [thread] : edge.to.threads).map((to) => ({
        edge,
        to: { id: actorId(edge.to, to), thread: to },
        limits: mailboxLimits(edge.to),
        batches: 0,
        bytes: 0,
        waiting: new Fifo(),
      })),
    );
  }

  /** True while some receiver's mailbox is full. */
  get isBlocked(): boolean {
    return this.waiting > 0;
  }

  send(batch: Batch, deadLetters: Rows): void {
    for (const lanes of this.lanes) {
      const { edge } = lanes[0];
      const carriesRecords = edge.carries === 'records';
      const parts = this.divide(
        carriesRecords ? withoutIgnored(wantedOn(edge, batch.rows), edge.to) : deadLetters,
        lanes,
      );
      const marks = carriesRecords && !edge.to.stage.ignores?.includes('marks') ? batch.marks : NO_MARKS;
      for (const [i, lane] of lanes.entries()) {
        lane.waiting.push(this.toMail({ ...batch, rows: parts[i], marks }, lane));
        this.waiting++;
        this.drain(lane);
      }
    }
  }

  credit({ vertex, input, batches, bytes }: CreditMail, from: number): void {
    const lanes = this.lanes.find(([{ edge }]) => edge.to.id === vertex && edge.input === input);
    const lane = lanes?.find(({ to }) => to.thread === from) as Lane;
    lane.batches -= batches;
    lane.bytes -= bytes;
    this.drain(lane);
  }

  private drain(lane: Lane): void {
    const { limits, waiting } = lane;
    for (let mail = waiting.peek(); mail && lane.batches < limits.capacity; mail = waiting.peek()) {
      if (lane.bytes > 0 && lane.bytes + mail.bytes > limits.bytes) return;
      waiting.shift();
      this.waiting--;
      lane.batches++;
      lane.bytes += mail.bytes;
      this.post(lane.to, mail);
    }
  }

  private divide(rows: Rows, lanes: readonly Lane[]): Rows[] {
    if (lanes.length === 1 || lanes[0].edge.to.route === 'broadcast') return lanes.map(() => rows);
    if (lanes[0].edge.to.route === 'keyed' && rows.keys) return divideByKey(rows, rows.keys, lanes.length);
    return lanes.map(({ to }) => (to.thread === this.thread ? rows : NO_ROWS));
  }

  private toMail({ block, rows, marks, frontier, isHalted }: Batch, { edge, to, limits }: Lane): BatchMail {
    const { input } = edge;
    if (rows.records.length === 0)
      return { kind: 'batch', input, block, marks, frontier, isHalted, bytes: 0 };
    const bytes = limits.bytes === Infinity ? 0 : sizeOf(rows.records.items);
    if (to.thread === this.thread)
      return { kind: 'batch', input, block, rows, marks, frontier, isHalted, bytes };
    try {
      const { pack } = edge.from.stage;
      const encoded = pack ? packRows(rows, pack) : encodeRows(rows);
      return { kind: 'batch', input, block, encoded, marks, frontier, isHalted, bytes };
    } catch (error) {
      throw this.explain(rows, error);
    }
  }
}

function wantedOn({ from, to: { node } }: Edge, rows: Rows): Rows {
  const { wants } = node;
  if (!wants || from.node === node || rows.records.length === 0) return rows;
  const picks = rows.records.items.flatMap((record, row) => (wants(record as never) ? row : []));
  if (picks.length === rows.records.length) return rows;
  return picks.length === 0 ? NO_ROWS : pickRows(rows, Int32Array.from(picks), picks.length);
}

function withoutIgnored(rows: Rows, { stage: { ignores } }: Vertex): Rows {
  if (!ignores) return rows;
  const { records, index, details } = rows;
  return {
    records,
    index,
    details,
    times: ignores.includes('times') ? undefined : rows.times,
    watermarks: ignores.includes('watermarks') ? undefined : rows.watermarks,
    keys: ignores.includes('keys') ? undefined : rows.keys,
  };
}

function divideByKey(rows: Rows, keys: readonly Key[], shares: number): Rows[] {
  const shareOfRow = new Uint16Array(keys.length);
  const starts = new Int32Array(shares + 1);
  for (let i = 0; i < keys.length; i++) {
    shareOfRow[i] = shareOf(keys[i], shares);
    starts[shareOfRow[i] + 1]++;
  }
  for (let share = 0; share < shares; share++) starts[share + 1] += starts[share];
  const picks = new Int32Array(keys.length);
  const next = starts.slice();
  for (let i = 0; i < keys.length; i++) picks[next[shareOfRow[i]]++] = i;
  return Array.from({ length: shares }, (_, share) =>
    pickRows(rows, picks.subarray(starts[share]), starts[share + 1] - starts[share]),
  );
}
