// Bundles the command and the verifier into dist/. Bundles start several times faster than their sources.
import { mkdir, rm, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');
const startedAt = new Date();

await rm(dist, { recursive: true, force: true });
await mkdir(dist);

await build({
  absWorkingDir: root,
  entryPoints: {
    restoreproof: 'packages/cli/src/main.ts',
    verifier: 'packages/verifier/src/main.ts',
  },
  outdir: dist,
  chunkNames: 'chunk-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node24',
  // The bundled CommonJS libraries expect `require`. An old Node must get past this line to be told that it is old.
  banner: { js: "const require = process.getBuiltinModule?.('node:module').createRequire(import.meta.url);" },
  logLevel: 'warning',
});

// Makes dist/ a whole program wherever it is copied.
await writeFile(join(dist, 'package.json'), '{ "type": "module" }\n');

// Dated from the start, so that a file saved during the build still counts as newer.
await writeFile(join(dist, '.built'), '');
await utimes(join(dist, '.built'), startedAt, startedAt);
