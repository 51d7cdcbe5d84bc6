import type { Question } from '@restoreproof/workflows/messages';
import { type Runtime, StartRefused } from './runtime.ts';

const keptLines = 500;
const longestLine = 4000;

/** The end of this process's log, for `workers logs`. */
export class RecentLog {
  readonly #lines: string[] = [];

  add(line: string): void {
    this.#lines.push(line.slice(0, longestLine));
    if (this.#lines.length > keptLines) this.#lines.shift();
  }

  tail(count: number): string[] {
    return this.#lines.slice(-count);
  }
}

export async function answerQuestion(
  question: Question,
  { runtime, recentLog }: { runtime: Runtime; recentLog: RecentLog },
): Promise<unknown> {
  switch (question.topic) {
    case 'logs':
      return { lines: recentLog.tail(question.tail) };
    case 'diagnose':
      return (await runtime.diagnose?.(question.plans, question.timeoutMs)) ?? [];
    case 'backups':
      return (
        runtime.listBackups?.(question.plan, question.timeoutMs).catch((error) => {
          if (!(error instanceof StartRefused)) throw error;
          return { problem: error.reason };
        }) ?? null
      );
    case 'describe':
      return (await runtime.describe?.()) ?? {};
  }
}
