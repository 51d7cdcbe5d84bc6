const flags = [
  // On a machine with memory to spare, V8 lets garbage grow to several times what a service needs.
  '--max-semi-space-size=4',
  '--heap-growing-percent=20',
  // After a burst has cached many rows, V8 would put every row that is read in the old heap, and collect that often.
  '--no-allocation-site-pretenuring',
];

/** V8 sizes its heap only at its start, so this starts Node again in the same process. It returns the second time. */
export function restartWithSmallHeap(): void {
  const { execPath, execArgv, argv, env } = process;
  if (flags.every((flag) => execArgv.includes(flag))) return;
  process.execve?.(execPath, [execPath, ...flags, ...execArgv, ...argv.slice(1)], env);
}
