// Whose restored data is. No database server runs as root, so root's restore belongs to another account.
import { type EngineName, engineCatalogue } from '@restoreproof/workflows/catalogue';
import { requireProgram } from '../programs/find.ts';
import { run } from '../programs/run.ts';
import { isRoot, nobody } from '../programs/unprivileged.ts';

export interface Owner {
  name: string;
  uid: number;
  gid: number;
}

async function account(nameOrId: string | number): Promise<Owner | undefined> {
  const { ok, stdout } = await run(requireProgram('getent'), ['passwd', String(nameOrId)]);
  const [name = '', , uid, gid] = stdout.split(':');
  return ok ? { name, uid: Number(uid), gid: Number(gid) } : undefined;
}

async function accountWith(uid: number, gid: number): Promise<Owner> {
  return { name: (await account(uid))?.name ?? String(uid), uid, gid };
}

/** Whoever owns the folder, unless that is root and the engine has a server: then its usual account, or nobody. */
export async function ownerFor(engine: EngineName, folder: { uid: number; gid: number }): Promise<Owner> {
  const { image, account: usual = engine } = engineCatalogue[engine];
  if (folder.uid !== 0 || image === undefined) return accountWith(folder.uid, folder.gid);
  return (await account(usual)) ?? accountWith(nobody, nobody);
}

/** What goes before a command for it to run as the owner. */
export function runningAs({ name, uid, gid }: Owner): string[] {
  if (!isRoot() || uid === 0) return [];
  return ['setpriv', `--reuid=${name}`, `--regid=${gid}`, '--clear-groups'];
}

export async function canEnter(owner: Owner, folder: string): Promise<boolean> {
  const [program, ...args] = runningAs(owner);
  return !program || (await run(requireProgram(program), [...args, 'test', '-x', folder])).ok;
}
