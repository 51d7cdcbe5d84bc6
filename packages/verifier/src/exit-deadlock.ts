import { collectGarbage } from './garbage-collector.ts';

/**
 * As it exits, Node waits for V8's compiler threads. One that finds the heap at its limit waits in turn for the main
 * thread to collect, and the process hangs for good (nodejs/node#54918). A full collection moves that limit away.
 */
export function preventExitDeadlock(): void {
  process.on('exit', () => collectGarbage('major'));
}
