import { lchownSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** The user and group that root becomes before it restores anything. */
export const nobody = 65534;

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

export function giveToNobody(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) giveToNobody(join(folder, entry.name));
    else lchownSync(join(folder, entry.name), nobody, nobody);
  }
  lchownSync(folder, nobody, nobody);
}

export function becomeNobody(): void {
  process.setgroups?.([]);
  process.setgid?.(nobody);
  process.setuid?.(nobody);
}
