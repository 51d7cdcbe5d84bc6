import type { Command } from 'commander';

/** A file in commands/. The process ends when its action has, with `process.exitCode`. */
interface CommandFile {
  define(command: Command): void;
}

type Entry = [summary: string, load: () => Promise<CommandFile>];

/** Every command, under its heading in the help. Only the one that is called gets loaded. */
// biome-ignore format: one line for each command
export const commandList: Record<string, Record<string, Entry>> = {
  'Without a server:': {
    validate: ['check configuration files', () => import('./commands/validate.ts')],
  },
  'With a server:': {
    tokens: ['list, create and revoke tokens', () => import('./commands/tokens.ts')],
  },
  'Run a server:': {
  },
};
