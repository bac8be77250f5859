import { MillraceError } from '../../core/errors.js';
import type { JobSource } from '../feeds/job-source.js';
import type { JobState } from '../job-state.js';
import { Timelines } from './timelines.js';

/** How long one partition may be quiet while another that it meets goes on giving records. */
const QUIET_MS = 60_000;

interface Member {
  readonly source: JobSource;
  readonly index: number;
  /** False if it can't hold the others for ever, or has been warned of. */
  mayHold: boolean;
  offset: number;
  /** When it last gave a record, or else when the watch began. */
  heardAt: number;
}

/** Names a quiet partition that holds back the watermark of others, whose records then pile up in state. */
export class QuietWarnings {
  private meetings: Member[][] | undefined;

  constructor(private readonly job: JobState) {}

  /** Called after each commit. A job in which nothing happens has nothing to pile up. */
  update(now: number): void {
    this.meetings ??= this.findMeetings(now);
    for (const members of this.meetings) {
      const moved = members.filter(({ source, index, offset }) => source.committed[index].offset > offset);
      for (const member of moved)
        Object.assign(member, { offset: member.source.committed[member.index].offset, heardAt: now });
      for (const member of moved.length > 0 ? members : []) {
        const { source, index, mayHold, heardAt } = member;
        if (mayHold && now - heardAt >= QUIET_MS && !source.committed[index].ended) this.warn(member);
      }
    }
  }

  private findMeetings(now: number): Member[][] {
    const { topology, sources } = this.job;
    const timelines = new Timelines(topology);
    const membersOf = (number: number): Member[] => {
      const source = sources[number];
      const neverIdles = timelines.all.some(
        ({ vertex, idleAfterMs }) => vertex.sources.includes(number) && idleAfterMs === Infinity,
      );
      const mayHold = neverIdles && !source.isBounded;
      return source.committed.map(({ offset }, index) => ({ source, index, mayHold, offset, heardAt: now }));
    };
    return timelines
      .meetings()
      .map((meeting) => [...meeting.sources].flatMap(membersOf))
      .filter((members) => members.length > 1 && members.some(({ mayHold }) => mayHold));
  }

  private warn(member: Member): void {
    const { source, index } = member;
    const operator = source.vertex.node.name;
    member.mayHold = false;
    const which = source.partitions.length > 1 ? `partition ${index} of source` : 'source';
    const message =
      `${which} "${operator}" has given nothing for ${QUIET_MS / 1000}s. It holds back the watermark of the streams that ` +
      `it meets, whose records wait in state meanwhile${this.job.setup.owner ? '' : '. Give its eventTime an idleAfter'}`;
    this.job.events.warn(new MillraceError('STALLED', message, { operator }));
  }
}
