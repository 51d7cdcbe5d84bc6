import { notifyManager } from '@tanstack/react-query';
import { CloudOff } from 'lucide-react';
import { useSyncExternalStore } from 'react';
import { cache } from '../api/cache.ts';
import { isOutage } from '../api/client.ts';
import { Ago } from '../ui/time.tsx';

const queries = cache.getQueryCache();

const subscribe = (onChange: () => void) => queries.subscribe(notifyManager.batchCalls(onChange));

/** When the oldest thing on the screen was read, among those that could not be read again. */
function oldestUnrefreshed(): number | undefined {
  const times = queries
    .findAll({ type: 'active' })
    .filter(({ state, meta }) => state.data && state.error && isOutage(state.error) && !meta?.ownErrors)
    .map(({ state }) => state.dataUpdatedAt);
  return times.length > 0 ? Math.min(...times) : undefined;
}

export function OutageNotice() {
  const readAt = useSyncExternalStore(subscribe, oldestUnrefreshed);
  if (readAt === undefined) return null;

  return (
    <div className="outage">
      <CloudOff />
      <p>
        <strong role="alert">The server cannot be reached, so what you see is old.</strong> It was read{' '}
        <Ago at={new Date(readAt).toISOString()} />, and will update when the server is back.
      </p>
    </div>
  );
}
