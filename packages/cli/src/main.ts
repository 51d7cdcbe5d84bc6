#!/usr/bin/env node
// An old Node must be able to run this file, so it imports nothing before it has looked at the version.
const oldestNode = 24;

if (Number.parseInt(process.versions.node, 10) < oldestNode) {
  console.error(
    `restoreproof needs Node ${oldestNode} or newer, and this is Node ${process.versions.node}. Install a newer one.`,
  );
  process.exitCode = 2;
} else {
  import('./program.ts').then(({ runProgram }) => runProgram(process.argv.slice(2)));
}
