import { requireProgram } from './find.ts';
import { lastLine, run } from './run.ts';

/** Waits until the disk has all that was written to a path's file system. For many files, this is far the fastest. */
export async function syncFileSystem(path: string): Promise<void> {
  const { ok, stderr } = await run(requireProgram('sync'), ['-f', path]);
  if (!ok) throw new Error(`The disk did not take the data: ${lastLine(stderr)}`);
}
