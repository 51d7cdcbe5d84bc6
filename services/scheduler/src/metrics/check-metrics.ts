import { Counter, Histogram, Registry } from '@prometheus-io/client';
import { processMetrics } from '@restoreproof/service-kit/process-metrics';
import type { OutboxEntry } from '../state/tables.ts';

/** Counts the verdicts that this process stored. Sum them over the schedulers. */
export class CheckMetrics {
  readonly registry = Registry.merge([processMetrics()]);

  readonly #verdicts = new Counter({
    name: 'restoreproof_verdicts_total',
    help: 'Checks that ended.',
    labelNames: ['project', 'verdict'],
    registers: [this.registry],
  });

  readonly #queueWait = new Histogram({
    name: 'restoreproof_queue_wait_seconds',
    help: "The time from a check's creation to the start of its workload, counted at its verdict.",
    labelNames: ['project'],
    buckets: [0.1, 1, 5, 15, 60, 300, 900, 3600, 21_600],
    registers: [this.registry],
  });

  notice(entry: OutboxEntry): void {
    if (entry.to !== 'reporter') return;
    for (const { type, data } of entry.message.events) {
      if (type !== 'check.finished') continue;
      const { project, status, createdAt, startedAt } = data;
      this.#verdicts.inc({ project, verdict: status });
      if (startedAt)
        this.#queueWait.observe({ project }, (Date.parse(startedAt) - Date.parse(createdAt)) / 1000);
    }
  }
}
