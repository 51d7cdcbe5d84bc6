import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parseAllDocuments } from 'yaml';

export const root = join(import.meta.dirname, '../..');
export const controlPlaneChart = join(root, 'infra/helm/restoreproof');
export const workerChart = join(root, 'infra/helm/restoreproof-worker');

/** Resolves with what Helm printed. `values` are given as a values file would be. */
export async function helm(args, values = undefined) {
  const running = promisify(execFile)('helm', values ? [...args, '--values', '-'] : args);
  running.child.stdin.end(values && JSON.stringify(values));
  return (await running).stdout;
}

/** YAML 1.1, as Kubernetes reads it: a bare `yes` is no text. */
export function objectsIn(text) {
  return parseAllDocuments(text, { version: '1.1' })
    .map((document) => document.toJS())
    .filter(Boolean);
}

export async function render(chart, values = {}, release = 'restoreproof') {
  return objectsIn(await helm(['template', release, chart, '--namespace', 'ops'], values));
}
