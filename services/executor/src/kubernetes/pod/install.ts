import { copyFile, cp, mkdir, writeFile } from 'node:fs/promises';
import { basename, isAbsolute, join } from 'node:path';
import { distInImage, program } from './layout.ts';

/** Copies the verifier, Node, and Node's own loader and libraries, so that it runs in an image with any libc or none. */
export async function install(): Promise<void> {
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  const copyLibrary = (file: string) => {
    const name = basename(file);
    return copyFile(file, name.startsWith('ld-') ? program.loader : join(program.libraries, name));
  };

  // PostgreSQL and ssh refuse to run under a user id that has no name.
  const user = `restoreproof:x:${process.getuid?.()}:${process.getgid?.()}::/tmp:/bin/sh`;

  await mkdir(program.libraries, { recursive: true });
  await Promise.all([
    ...sharedObjects.filter(isAbsolute).map(copyLibrary),
    copyFile(process.execPath, program.node),
    cp(distInImage, program.dist, { recursive: true }),
    writeFile(program.passwd, `root:x:0:0::/root:/bin/sh\n${user}\n`),
  ]);
}
