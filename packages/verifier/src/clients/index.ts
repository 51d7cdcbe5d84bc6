export { runCommands } from './run-commands.ts';
export { openShell } from './shell.ts';
