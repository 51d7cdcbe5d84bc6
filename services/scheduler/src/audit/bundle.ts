import { createHash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { envelopeOf, envelopes, Reader, type Storage } from '@restoreproof/service-kit/state';
import {
  type BundleStatement,
  bundleFiles,
  bundlePredicateType,
  type Envelope,
  type Report,
  statementType,
} from '@restoreproof/workflows/api';
import { Refusal } from '../engine/refusal.ts';
import type { SchedulerStore } from '../state/store.ts';
import { type BundleFile, evidenceFiles, jsonFile, summaryFiles } from './contents.ts';

const reporterLimitMs = 15_000;

/** A check this recent may still be on its way to the reporter. */
const signingLagMs = 60_000;

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/** Reads the evidence twice, so that the bundle is signed, or refused, before its first byte is sent. */
export async function signedBundle(
  { store, reporterStorage }: { store: SchedulerStore; reporterStorage: Storage },
  report: Report,
  asked: { by: string; plan: string | null },
): Promise<AsyncIterable<BundleFile>> {
  const { project, from, to, createdAt } = report;
  const reporterRows = new Reader(reporterStorage, project);
  const checks = report.plans.flatMap((plan) => plan.checks);
  const recent = checks.filter(({ finishedAt }) => Date.parse(finishedAt) > Date.now() - signingLagMs);
  for (const { id } of recent) await awaitEnvelope(reporterRows, id);

  const { files, ...counts } = await summaryFiles(store, report);
  const digests = files.map(digestLine);
  const unsigned = new Set(checks.map(({ id }) => id));
  for await (const file of evidenceFiles(reporterRows, report)) {
    digests.push(digestLine(file));
    unsigned.delete(file.checkId);
  }
  const digestFile = { path: bundleFiles.digests, text: digests.join('') };

  const statement: BundleStatement = {
    _type: statementType,
    subject: [{ name: digestFile.path, digest: { sha256: sha256(digestFile.text) } }],
    predicateType: bundlePredicateType,
    predicate: {
      ...{ project, from, to, createdAt, ...asked },
      ...{ plans: report.plans.length, checks: checks.length, ...counts },
      unsignedChecks: [...unsigned],
    },
  };
  const id = await store.transact(project, async (tx) => {
    const data = { id: tx.newId(), statement };
    tx.emit({ type: 'event', occurrence: { type: 'bundle.sign', data } });
    return data.id;
  });
  const signature = jsonFile(bundleFiles.signature, await awaitEnvelope(reporterRows, id));

  return (async function* () {
    yield* [signature, digestFile, ...files];
    for await (const file of evidenceFiles(reporterRows, report)) {
      if (!unsigned.has(file.checkId)) yield file;
    }
  })();
}

export async function packed(
  files: AsyncIterable<BundleFile>,
  mtime: Date,
): Promise<ReadableStream<Uint8Array>> {
  const { create, WriteEntry } = await import('tar');
  async function* entries() {
    for await (const { path, text } of files) yield new WriteEntry({ path, mode: 0o644, mtime }, text);
  }
  return create({ gzip: true }, [entries()]);
}

/** As `sha256sum` writes it. */
function digestLine({ path, text }: BundleFile): string {
  return `${sha256(text)}  ${path}\n`;
}

async function awaitEnvelope(reporterRows: Reader, id: string): Promise<Envelope> {
  const until = Date.now() + reporterLimitMs;
  while (Date.now() < until) {
    const row = await reporterRows.get(envelopes, id);
    if (row) return envelopeOf(row);
    await setTimeout(50);
  }
  throw new Refusal('unavailable', 'No reporter has signed the bundle. See that one runs, and try again.');
}
