import { availableParallelism, totalmem } from 'node:os';

/** What a restore may plan with. */
export interface Limits {
  /** How many connections load at once. */
  jobs: number;
  /** In bytes. */
  memory: number;
}

/** Past this, the disk is what a restore waits for. */
const mostJobs = 8;

/** Those of this process's cgroup, or else the machine's. Inside bubblewrap no cgroup shows, so ask outside of it. */
export function ownLimits(): Limits {
  return {
    jobs: Math.min(availableParallelism(), mostJobs),
    memory: Math.min(totalmem(), process.constrainedMemory() || Infinity),
  };
}
