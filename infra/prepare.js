// npm runs this to pack the command or to install it from Git. It is plain JavaScript, since the Node that is too old
// to run the build must still be able to say so.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

const { name, engines } = JSON.parse(readFileSync('package.json', 'utf8'));
const oldestNode = Number(engines.node.replace('>=', ''));

if (Number.parseInt(process.versions.node, 10) < oldestNode) {
  console.error(
    `restoreproof needs Node ${oldestNode} or newer, and this is Node ${process.versions.node}. Install a newer one.`,
  );
  process.exit(2);
}

// `npm pack` in a fresh clone comes here with no dependencies, and so does a global install from Git.
if (!existsSync('node_modules')) {
  execFileSync(
    'npm',
    ['ci', '--global=false', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'],
    {
      stdio: ['ignore', process.stderr, process.stderr],
    },
  );
}
await import('./build.ts');

// For `npm install --global GIT_URL`, npm links the global folder to its temporary clone by mistake, unpacks the
// package through that link and then deletes the clone. This puts back the folder that it meant to unpack into.
const installed = join(process.env.npm_config_global_prefix ?? '', 'lib/node_modules', name);
const inTemporaryClone = basename(process.cwd()).startsWith('git-clone');
if (inTemporaryClone && existsSync(installed) && realpathSync(installed) === process.cwd()) {
  unlinkSync(installed);
  mkdirSync(installed);
}
