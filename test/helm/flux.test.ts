import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { configurationSchema } from '@restoreproof/workflows/schemas';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { kubectlFor } from '../support/cluster.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { objectsIn, render, root } from './helm.ts';

const kubeconfig = inject('kubeconfig');

describe.skipIf(!kubeconfig || lacksPrograms('flux'))('the Flux example', () => {
  const kubectl = kubectlFor(kubeconfig);
  const apply = (items, ...flags) =>
    kubectl(['apply', '--server-side', '--validate=strict', '-f', '-', ...flags], {
      apiVersion: 'v1',
      kind: 'List',
      items,
    });
  const ofKind = (objects, wanted) => objects.filter(({ kind }) => kind === wanted);
  let example;
  let releases;

  beforeAll(async () => {
    const exporting = ['install', '--export', '--components=source-controller,helm-controller'];
    const { stdout } = await promisify(execFile)('flux', exporting);
    await apply(ofKind(objectsIn(stdout), 'CustomResourceDefinition'));
    await kubectl(['wait', '--for=condition=Established', '--timeout=120s', 'crd', '--all']);

    example = objectsIn(await kubectl(['kustomize', join(root, 'infra/flux')]));
    releases = ofKind(example, 'HelmRelease');
    await apply(ofKind(example, 'Namespace'));
  });

  test("is accepted by Flux's own CRDs, which refuse a misspelt field", async () => {
    expect((await apply(example, '--dry-run=server')).trim().split('\n')).toHaveLength(4);

    const misspelt = { ...releases[0], spec: { ...releases[0].spec, dependOn: [] } };
    await expect(apply([misspelt], '--dry-run=server')).rejects.toThrow('dependOn');
  });

  test('keeps the source beside the releases, and installs the worker second', () => {
    const [source] = ofKind(example, 'GitRepository');
    for (const { metadata, spec } of releases) {
      expect(metadata.namespace).toBe(source.metadata.namespace);
      expect(spec.chart.spec.sourceRef).toEqual({ kind: source.kind, name: source.metadata.name });
    }
    const [controlPlane, worker] = releases;
    expect(worker.spec.dependsOn).toEqual([{ name: controlPlane.metadata.name }]);
  });

  test('has values that the charts take, and plans that are valid', async () => {
    for (const { metadata, spec } of releases) {
      const objects = await render(join(root, spec.chart.spec.chart), spec.values, metadata.name);
      expect(ofKind(objects, 'Deployment')).not.toEqual([]);
    }
    const { plans, channels } = releases[0].spec.values;
    expect(configurationSchema.parse({ version: 1, plans, channels }).plans).toHaveLength(1);
  });
});
