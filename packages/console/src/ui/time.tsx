import { formatDuration } from '@restoreproof/workflows/units';
import { useSyncExternalStore } from 'react';

const moments = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'long' });
const clockTimes = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });

/** In the browser's time zone, which it names. */
export function formatMoment(at: string | number): string {
  return moments.format(new Date(at));
}

export function formatClockTime(at: string | number): string {
  return clockTimes.format(new Date(at));
}

/** Without the seconds once there are minutes, so that a page of times stays still. */
function formatSpan(milliseconds: number): string {
  if (milliseconds < 60_000) return `${Math.max(0, Math.floor(milliseconds / 1000))}s`;
  return formatDuration(milliseconds - (milliseconds % 60_000));
}

const ticks = new EventTarget();
setInterval(() => ticks.dispatchEvent(new Event('tick')), 1000);

function onTick(listener: () => void) {
  ticks.addEventListener('tick', listener);
  return () => ticks.removeEventListener('tick', listener);
}

function RunningTime({ at, words }: { at: string; words(elapsedMs: number): string }) {
  const text = useSyncExternalStore(onTick, () => words(Date.now() - Date.parse(at)));
  return (
    <time dateTime={at} title={formatMoment(at)}>
      {text}
    </time>
  );
}

export function Ago({ at }: { at: string }) {
  return (
    <RunningTime at={at} words={(elapsed) => (elapsed < 5000 ? 'just now' : `${formatSpan(elapsed)} ago`)} />
  );
}

export function Age({ since }: { since: string }) {
  return <RunningTime at={since} words={formatSpan} />;
}

export function Due({ at }: { at: string }) {
  return <RunningTime at={at} words={(elapsed) => (elapsed < 0 ? `in ${formatSpan(-elapsed)}` : 'now')} />;
}

export function Expiry({ at }: { at: string }) {
  return (
    <RunningTime at={at} words={(elapsed) => (elapsed < 0 ? `in ${formatSpan(-elapsed)}` : 'Expired')} />
  );
}

export function Moment({ at }: { at: string }) {
  return <time dateTime={at}>{formatMoment(at)}</time>;
}
