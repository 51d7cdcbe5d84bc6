// Sends one good backup and two bad ones through the scheduler, the queues, the executor and the reporter.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { copyFileSync, mkdtempDisposableSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { styleText } from 'node:util';
import { Command } from 'commander';
import { makeBackups } from './backups.ts';

const program = join(import.meta.dirname, '../../dist/restoreproof.js');
const expectedExitCodes = { orders: 0, billing: 1, wiki: 1 };
/** One for each check, and an alarm for each of the two that fail. */
const expectedWebhooks = 5;

interface Webhook {
  type: string;
  data: { plan: string; status?: string; reason?: { code: string } | null };
}

const options = new Command('./dev demo')
  .option('--serve', 'stay up afterwards, with the console')
  .option('--port <number>', 'the port for --serve', '7420')
  .option('--no-sandbox', 'restore without bubblewrap')
  .parse()
  .opts<{ serve?: true; port: string; sandbox: boolean }>();

const heading = (text: string) => console.log(`\n${styleText('bold', text)}`);

async function startReceiver() {
  const webhooks: string[] = [];
  const arrivals = new EventEmitter();
  const server = createServer(async (request, response) => {
    const { type, data } = (await json(request)) as Webhook;
    const words = [type.padEnd(15), data.plan.padEnd(8), (data.status ?? '').padEnd(7), data.reason?.code];
    webhooks.push(`  ${request.headers['webhook-id']}  ${words.join(' ')}`.trimEnd());
    response.end();
    arrivals.emit('webhook');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    async waitFor(count: number): Promise<string[]> {
      const signal = AbortSignal.timeout(60_000);
      while (webhooks.length < count) await once(arrivals, 'webhook', { signal });
      return webhooks;
    },
  };
}

async function startUp(folder: string, settings: NodeJS.ProcessEnv) {
  const args = [
    ...['up', '--data', 'data', '-f', 'restoreproof.yaml', '--port', options.serve ? options.port : '0'],
    ...(options.sandbox ? [] : ['--no-sandbox']),
  ];
  // The demo must never write to a server that the caller's variables name.
  const ambient = Object.entries(process.env).filter(([name]) => !name.startsWith('RESTOREPROOF_'));
  const env = { ...Object.fromEntries(ambient), ...settings };
  const up = spawn(process.execPath, [program, ...args], {
    cwd: folder,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const ended = once(up, 'exit');

  for await (const line of createInterface(up.stdout)) {
    const [, url] = /is up at (\S+),/.exec(line) ?? [];
    if (url) return { up, ended, env: { ...env, RESTOREPROOF_URL: url } };
  }
  return undefined;
}

async function demo(): Promise<boolean> {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'restoreproof-demo-'));
  heading('Making three backups with pg_dump and sqlite3: a good one, a truncated one and a stale one');
  await makeBackups(join(folder.path, 'backups'));
  copyFileSync(join(import.meta.dirname, 'restoreproof.yaml'), join(folder.path, 'restoreproof.yaml'));

  heading('$ restoreproof up -f examples/demo/restoreproof.yaml');
  const token = `rp_${randomBytes(24).toString('base64url')}`;
  const receiver = await startReceiver();
  const server = await startUp(folder.path, {
    RESTOREPROOF_ADMIN_TOKEN: token,
    RESTOREPROOF_TOKEN: token,
    DEMO_WEBHOOK_URL: receiver.url,
  });
  if (!server) return false;

  const { up, ended, env } = server;
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => up.kill());

  async function command(...args: string[]): Promise<number> {
    heading(`$ restoreproof ${args.join(' ')}`);
    const [code] = await once(spawn(process.execPath, [program, ...args], { env, stdio: 'inherit' }), 'exit');
    return code;
  }

  try {
    for (const [plan, expected] of Object.entries(expectedExitCodes)) {
      if ((await command('run', plan, '--wait')) === expected) continue;
      console.error(
        `\nThe demo went wrong: the check of ${plan} should have ended with exit code ${expected}.`,
      );
      return false;
    }
    await command('plans');

    heading('The signed webhooks that arrived');
    console.log((await receiver.waitFor(expectedWebhooks)).join('\n'));

    if (options.serve) {
      heading('The console is up until you press Ctrl-C. This link fills in the token:');
      console.log(`  ${env.RESTOREPROOF_URL}/#token=${token}`);
      console.log('To use ./dev cli in another terminal:');
      console.log(`  export RESTOREPROOF_URL=${env.RESTOREPROOF_URL} RESTOREPROOF_TOKEN=${token}`);
      await ended;
    } else {
      heading(
        'The good backup passed, and the two bad ones failed. "./dev demo --serve" shows them in the console.',
      );
    }
    return true;
  } finally {
    up.kill();
    await ended;
  }
}

process.exitCode = (await demo()) ? 0 : 1;
