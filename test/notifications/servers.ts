// Real servers that the reporter writes to. Each lasts for one test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { freePort } from '../support/ports.ts';
import { until } from '../support/wait.ts';

function run(program, args) {
  const server = spawn(program, args, { stdio: 'ignore' });
  onTestFinished(async () => {
    if (server.kill('SIGKILL')) await once(server, 'exit');
  });
}

export async function startMailpit(args = []) {
  const [port, apiPort] = [await freePort(), await freePort()];
  const addresses = ['--smtp', `127.0.0.1:${port}`, '--listen', `127.0.0.1:${apiPort}`];
  const quiet = ['--disable-version-check', '--smtp-disable-rdns'];
  run('mailpit', [...addresses, ...quiet, '--database', join(folderWith(), 'mail.db'), ...args]);

  const get = async (path) => (await fetch(`http://127.0.0.1:${apiPort}/api/v1/${path}`)).json();
  await until('mailpit', () => get('messages'));
  return {
    port,
    /** Oldest first. */
    async mails() {
      const { messages } = await get('messages');
      const read = async ({ ID }) => ({
        ...(await get(`message/${ID}`)),
        headers: await get(`message/${ID}/headers`),
      });
      return Promise.all(messages.toReversed().map(read));
    },
  };
}
