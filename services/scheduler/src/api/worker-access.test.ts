import { expect, onTestFinished, test, vi } from 'vitest';
import { WorkerRateLimits } from './worker-access.ts';

test('a worker has 1000 requests for each route in 10 s', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const limits = new WorkerRateLimits();
  const count = (worker, route) => limits.countRequest({ project: 'default', worker }, route);

  for (let number = 0; number < 1000; number += 1) await count('east', 'observations');
  await expect(count('east', 'observations')).rejects.toMatchObject({ kind: 'rate-limited' });
  await count('east', 'claim-lease');
  await count('west', 'observations');

  vi.advanceTimersByTime(10_001);
  await count('east', 'observations');
});
