// Real servers that the reporter writes to. Each lasts for one test.
import { execFileSync, spawn } from 'node:child_process';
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

/** Scrapes these servers. Gives a function that runs a query, and rejects if Prometheus does. */
export async function startPrometheus(urls) {
  const job = {
    job_name: 'restoreproof',
    static_configs: [{ targets: urls.map((url) => new URL(url).host) }],
  };
  const folder = folderWith({
    'prometheus.yaml': JSON.stringify({ global: { scrape_interval: '1s' }, scrape_configs: [job] }),
  });
  const address = `127.0.0.1:${await freePort()}`;
  run('prometheus', [
    `--config.file=${folder}/prometheus.yaml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${address}`,
  ]);

  return async (query) => {
    const { data, error } = await (
      await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)
    ).json();
    if (error) throw new Error(error);
    return data.result;
  };
}

/** Only the holder of `token` may use its topics. */
export async function startNtfy() {
  const address = `127.0.0.1:${await freePort()}`;
  const settings = {
    'listen-http': address,
    'auth-file': join(folderWith(), 'users.db'),
    'auth-default-access': 'deny-all',
  };
  const file = join(folderWith({ 'server.yml': JSON.stringify(settings) }), 'server.yml');
  run('ntfy', ['serve', '--config', file]);
  await until('ntfy', () => fetch(`http://${address}/v1/health`));

  const env = { ...process.env, NTFY_CONFIG_FILE: file, NTFY_PASSWORD: 'a password' };
  const administer = (...args) => execFileSync('ntfy', args, { env, encoding: 'utf8', stdio: 'pipe' });
  administer('user', 'add', '--role=admin', 'reporter');
  administer('token', 'add', 'reporter');
  const [token] = /tk_\w+/.exec(administer('token', 'list'));

  return {
    url: `http://${address}`,
    token,
    async messages(topic) {
      const answer = await fetch(`http://${address}/${topic}/json?poll=1`, {
        headers: { authorization: `Bearer ${token}` },
      });
      return (await answer.text())
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    },
  };
}
