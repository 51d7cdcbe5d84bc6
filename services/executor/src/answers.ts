import type { Question } from '@restoreproof/workflows/messages';
import type { Runtime } from './runtime.ts';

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
    case 'describe':
      return (await runtime.describe?.()) ?? {};
  }
}
