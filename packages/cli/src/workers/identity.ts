// Gets a worker's identity from the server into a file, and says what to do with it.
import { readEnvironment } from '@restoreproof/service-kit/environment';
import type { IssuedIdentity, WorkerView } from '@restoreproof/workflows/api';
import { identityWarnings } from '@restoreproof/workflows/identity-warnings';
import type { Command } from 'commander';
import { z } from 'zod';
import type { Client } from '../client/client.ts';
import { type Text, toned } from '../output/text.ts';
import { writePrivateFile } from '../private-file.ts';

const passwordSchema = z.object({
  RESTOREPROOF_REDIS_USER_PASSWORD: z.string({ error: 'Set it to the password of --redis-user' }),
});

export interface IdentityOptions {
  output?: string;
  redisUser?: string;
}

interface Request {
  name: string;
  path: string;
  body: object;
  replace: boolean;
}

/** Holds no secret: that is only in the file. */
interface SavedIdentity {
  worker: WorkerView;
  identityFile: string;
  aclRules: string;
  warnings: string[];
}

export function addIdentityOptions(command: Command): Command {
  return command
    .option('-o, --output <file>', 'where to write the identity (default: NAME.identity.json)')
    .option(
      '--redis-user <name>',
      'a user that you made on a hosted Redis, with its password in RESTOREPROOF_REDIS_USER_PASSWORD',
    );
}

export function issueIdentity(
  client: Client,
  request: Request,
  options: IdentityOptions,
): Promise<SavedIdentity> {
  const identityFile = options.output ?? `${request.name}.identity.json`;
  const redisUser = options.redisUser && {
    username: options.redisUser,
    password: readEnvironment(passwordSchema, process.env).RESTOREPROOF_REDIS_USER_PASSWORD,
  };

  return writePrivateFile(identityFile, request, async (file) => {
    const { identity, ...issued } = await client.post<IssuedIdentity>(request.path, {
      ...request.body,
      redisUser,
    });
    await file.writeFile(`${JSON.stringify(identity, null, 2)}\n`);
    return { ...issued, identityFile, warnings: identityWarnings(identity) };
  });
}

export function installLines(saved: SavedIdentity): Text[] {
  const { worker, identityFile } = saved;
  return [
    `Added worker ${worker.name}. Its identity is in ${identityFile}: keep that secret.`,
    '',
    'To run it in Kubernetes, from a checkout of Restoreproof and with the name of your image:',
    '',
    '  helm install restoreproof-worker infra/helm/restoreproof-worker \\',
    '    --namespace restoreproof --create-namespace --wait --timeout 10m \\',
    '    --set image.repository=restoreproof \\',
    `    --set-file ${shellWord(`identity.content=${identityFile}`)}`,
    '',
    `To run it on a machine, put "identity: ${identityFile}" in a worker.yaml, and run:`,
    '',
    '  restoreproof executor --config worker.yaml',
    ...notes(saved),
  ];
}

export function rotationLines(saved: SavedIdentity): Text[] {
  const { worker, identityFile } = saved;
  return [
    `Worker ${worker.name} has a new identity in ${identityFile}. It is offline until it gets that; its checks go on.`,
    '',
    'In Kubernetes:',
    '',
    '  helm upgrade restoreproof-worker infra/helm/restoreproof-worker \\',
    '    --namespace restoreproof --reuse-values \\',
    `    --set-file ${shellWord(`identity.content=${identityFile}`)}`,
    ...notes(saved),
  ];
}

function notes({ worker, aclRules, warnings }: SavedIdentity): Text[] {
  const rules = worker.access === 'external' ? ['', `Its Redis user needs these rules: ${aclRules}`] : [];
  return [...rules, ...warnings.flatMap((warning) => ['', [toned('warning', 'warning: '), warning]])];
}

function shellWord(text: string): string {
  return /^[\w./=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
