// How the admin token of `up` reaches its operator, and stays out of the system's log.
import { fstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { mkdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { newToken } from '@restoreproof/scheduler/tokens';
import { UsageError } from '../exit.ts';
import { fileError } from '../file-error.ts';
import { print } from '../output/print.ts';
import { writePrivateFile } from '../private-file.ts';

/** The scheduler follows the file, so a new token in it ends the one before. */
export async function ensureTokenFile(path: string): Promise<void> {
  const given = ['RESTOREPROOF_ADMIN_TOKEN', 'RESTOREPROOF_ADMIN_TOKEN_FILE'].find(
    (name) => process.env[name],
  );
  if (given) throw new UsageError(`Both --admin-token-file and ${given} give the admin token. Keep one.`);

  if ((await stat(path).catch(() => undefined))?.size) return;
  await mkdir(dirname(path), { recursive: true }).catch((error) => {
    throw fileError('write', path, error);
  });
  await writePrivateFile(path, { replace: true }, (file) => file.writeFile(`${newToken()}\n`));
  print([`A new admin token is in ${path}. Any earlier one stops working.`]);
}

/** For a token that the server made at its first start. */
export function handOverToken(token: string, data: string): void {
  if (printsToJournal()) {
    const path = join(data, 'admin-token');
    mkdirSync(data, { recursive: true });
    writeFileSync(path, `${token}\n`, { mode: 0o600 });
    print([`The admin token is in ${path}, which keeps it out of the journal.`]);
  } else {
    print(['This admin token is shown only once:', `  export RESTOREPROOF_TOKEN=${token}`, '']);
  }
}

/** A child inherits the variable even when its output goes elsewhere, so systemd says to compare it. */
function printsToJournal(): boolean {
  const { dev, ino } = fstatSync(process.stdout.fd, { bigint: true });
  return process.env.JOURNAL_STREAM === `${dev}:${ino}`;
}
