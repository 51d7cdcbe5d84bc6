import { createPublicKey, type KeyObject } from 'node:crypto';
import { access, constants, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { keyIdOf, unseal } from '@restoreproof/service-kit/envelope';
import {
  type Envelope,
  envelopeSchema,
  type SigningKeyView,
  type Statement,
  statementSchema,
} from '@restoreproof/workflows/api';
import { maxEvidenceBytes } from '@restoreproof/workflows/evidence-limits';
import { idSchema } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { serverOptions } from '../client/connect.ts';
import { readTextFile } from '../configuration/text-file.ts';
import { exitCodes, UsageError } from '../exit.ts';
import { fileError } from '../file-error.ts';
import { parsedBy } from '../options.ts';
import { counted, stateText } from '../output/phrases.ts';
import { jsonOption, printJson } from '../output/print.ts';
import { details } from '../output/table.ts';
import { type Text, toned } from '../output/text.ts';

type Finding = { file: string } & (
  | { valid: true; keyId: string; statement: Statement }
  | { valid: false; problem: string }
);

export function define(command: Command): void {
  const client = serverOptions(command);
  const show = jsonOption(command);

  command
    .command('get')
    .description("print a finished check's signed envelope")
    .argument('<check>', "the check's id", parsedBy(idSchema))
    .action(async (id: string) => printJson(await client().get<Envelope>(`checks/${id}/envelope`)));

  command
    .command('keys')
    .description("print the server's public keys, in PEM")
    .action(async () => {
      const keys = await client().list<SigningKeyView>('/v1/signing-keys');
      if (keys.length === 0) throw new UsageError('The server has no signing key yet. Start a reporter.');
      show(keys, () => keys.flatMap(({ publicKey }) => publicKey.trim().split('\n')));
    });

  command
    .command('verify')
    .description('check signed envelopes, with no server; exits 1 unless all are genuine')
    .argument('<paths...>', 'envelopes from `evidence get`, or files and folders of the archive')
    .requiredOption('--key <file>', 'the public keys that you trust, in PEM')
    .action(async (paths: string[], options: { key: string }) => {
      const keys = await readKeys(options.key);
      const files = (await Promise.all(paths.map(filesAt))).flat();
      const findings: Finding[] = [];
      for (const file of files) findings.push(await verifyFile(file, keys));

      show(findings, () => [...findings.flatMap(findingLines), ...totalLines(findings)]);
      if (findings.some(({ valid }) => !valid)) process.exitCode = exitCodes.failed;
    });
}

async function readKeys(file: string): Promise<KeyObject[]> {
  const blocks = (await readTextFile(file, 1_000_000)).match(
    /-----BEGIN PUBLIC KEY-----[^-]+-----END PUBLIC KEY-----/g,
  );
  const refusal = new UsageError(
    `${file} does not hold Ed25519 public keys in PEM. "restoreproof evidence keys" prints them.`,
  );
  let keys: KeyObject[];
  try {
    keys = (blocks ?? []).map((pem) => createPublicKey(pem));
  } catch {
    throw refusal;
  }
  if (keys.length === 0 || keys.some((key) => key.asymmetricKeyType !== 'ed25519')) throw refusal;
  return keys;
}

async function filesAt(path: string): Promise<string[]> {
  const names = await stat(path)
    .then((stats) => (stats.isDirectory() ? readdir(path, { recursive: true }) : undefined))
    .catch((error) => Promise.reject(fileError('read', path, error)));
  if (!names) return [path];

  const files = names.filter((name) => name.endsWith('.json')).map((name) => join(path, name));
  if (files.length === 0) throw new UsageError(`The folder ${path} holds no envelopes (.json files).`);
  return files.sort();
}

async function verifyFile(file: string, keys: KeyObject[]): Promise<Finding> {
  const refuse = (problem: string): Finding => ({ file, valid: false, problem });

  // A file that may not be read is wrong usage. One that makes no sense is not genuine.
  await access(file, constants.R_OK).catch((error) => Promise.reject(fileError('read', file, error)));
  let envelope: Envelope;
  try {
    envelope = envelopeSchema.parse(JSON.parse(await readTextFile(file, 4 * maxEvidenceBytes)));
  } catch (error) {
    return refuse(
      error instanceof UsageError ? error.message : 'It is not an envelope, or it has been changed.',
    );
  }

  const key = keys.find((trusted) => envelope.signatures.some(({ keyid }) => keyid === keyIdOf(trusted)));
  if (!key)
    return refuse('It names none of the keys that you gave: another key signed it, or it has been changed.');
  const payload = unseal(envelope, key);
  if (!payload) return refuse('Its signature does not match: it has been changed since it was signed.');

  const { data: statement } = statementSchema.safeParse(JSON.parse(payload.toString()));
  if (!statement) return refuse('The key signed it, but it is no check that this release can read.');
  return { file, valid: true, keyId: keyIdOf(key), statement };
}

/** Says what was signed too: a genuine envelope may well hold a failure. */
function findingLines(finding: Finding): Text[] {
  if (!finding.valid) return [[toned('bad', 'NOT GENUINE'), '  ', finding.file], `  ${finding.problem}`];

  const { check, evidence } = finding.statement.predicate;
  return [
    [toned('good', 'GENUINE'), '  ', finding.file],
    ...details({
      Check: `${check.id}, of plan ${check.plan} in project ${check.project}`,
      Verdict: [stateText(check.status), ` at ${check.finishedAt}`],
      Cause: check.reason?.message,
      Backup: evidence?.backup?.location,
      'SHA-256': evidence?.backup?.sha256,
      Key: finding.keyId,
    }),
  ];
}

/** One bad envelope among thousands must not scroll past. */
function totalLines(findings: Finding[]): Text[] {
  if (findings.length === 1) return [];
  const bad = findings.filter(({ valid }) => !valid).length;
  const outcome = bad > 0 ? toned('bad', `${bad} not genuine`) : toned('good', 'all genuine');
  return ['', [`${counted(findings.length, 'envelope')}: `, outcome, '.']];
}
