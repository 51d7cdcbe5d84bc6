import type { Logger } from '@restoreproof/service-kit/log';
import { repeat } from '@restoreproof/service-kit/repeat';
import type { Service } from '@restoreproof/service-kit/shutdown';
import type { Description, Diagnosis, SourceListing } from '@restoreproof/workflows/api';
import type { Assignment, Evidence, Plan } from '@restoreproof/workflows/schemas';
import type { Runtime, RuntimeStatus, WorkloadStatus } from '../runtime.ts';
import { Api } from './api.ts';
import { ClusterView } from './cluster-view.ts';
import { describe } from './doctor/describe.ts';
import { diagnose } from './doctor/diagnose.ts';
import { Probes } from './doctor/probes.ts';
import { executionWorkload } from './execution-workload.ts';
import { listInPod } from './listing.ts';
import type { Context } from './manifests.ts';
import { labels, type Owner, selectorOf } from './names.ts';
import { networkWarnings } from './network-warnings.ts';
import { Observer } from './observer.ts';
import type { KubernetesSettings } from './settings.ts';
import { Workloads } from './workloads.ts';

const refreshMs = 10_000;

/** A restore runs for hours. Unless a watch says that it changed, it is read again only this often. */
const runningIsKnownMs = 5000;

interface Reading {
  readAt: number;
  status?: WorkloadStatus;
  isHolding?: boolean;
}

/** Runs each execution as one Job with one Pod. */
export class KubernetesRuntime implements Runtime {
  readonly name = 'kubernetes';
  readonly #context: Context;
  readonly #log: Logger;
  readonly #api: Api;
  readonly #view: ClusterView;
  readonly #workloads: Workloads;
  readonly #observer: Observer;
  readonly #probes: Probes;
  readonly #running = new Map<string, Reading>();
  readonly #closing = new AbortController();
  #duties: Service[] = [];

  constructor({ settings, address, log }: { settings: KubernetesSettings; address: Owner; log: Logger }) {
    this.#context = { owner: address, settings };
    this.#log = log;
    this.#api = new Api(settings);
    this.#view = new ClusterView(this.#api, settings.namespace);
    this.#workloads = new Workloads(this.#api, this.#context);
    this.#observer = new Observer(this.#workloads);
    this.#probes = new Probes(this.#workloads);
  }

  async open(onChange: (executionId: string) => void): Promise<void> {
    const selector = selectorOf(this.#context.owner);
    const watches = (['jobs', 'pods', 'persistentvolumeclaims'] as const).map((kind) =>
      repeat(`watching ${kind}`, 1000, this.#log, async () => {
        for await (const { metadata } of this.#api.watch(kind, selector, this.#closing.signal)) {
          const executionId = metadata?.labels?.[labels.execution] ?? '';
          this.#running.delete(executionId);
          onChange(executionId);
        }
      }),
    );

    // A cluster that cannot be read leaves the worker blocked, and saying why.
    const firstLook = Promise.withResolvers<void>();
    const refresh = () => this.#view.refresh().finally(firstLook.resolve);
    this.#duties = [...watches, repeat('reading the cluster', refreshMs, this.#log, refresh)];
    await firstLook.promise;
  }

  status(): RuntimeStatus {
    return this.#view.status();
  }

  async list(): Promise<string[]> {
    // A probe is never assigned. One that a crash left behind is listed, and so swept.
    return (await this.#workloads.ids()).filter((id) => !this.#probes.isRunning(id));
  }

  async start(assignment: Assignment, signal: AbortSignal): Promise<void> {
    await this.#workloads.create(executionWorkload(assignment, this.#context), signal);
  }

  async observe(assignment: Assignment): Promise<WorkloadStatus> {
    const { executionId } = assignment;
    const known = this.#running.get(executionId);
    if (known?.status && Date.now() - known.readAt < runningIsKnownMs) return known.status;

    // Entered before the read, so that a hint during the read discards it.
    const entry: Reading = { readAt: Date.now() };
    this.#running.set(executionId, entry);
    const status = await this.#observer.observe(assignment);
    if (status.state === 'running' && status.progress) entry.status = status;
    return status.state === 'finished'
      ? { ...status, evidence: this.#withWarnings(status.evidence, assignment) }
      : status;
  }

  async isHolding(assignment: Assignment): Promise<boolean> {
    const { executionId } = assignment;
    const known = this.#running.get(executionId);
    if (known?.isHolding && Date.now() - known.readAt < runningIsKnownMs) return true;

    const entry: Reading = { readAt: Date.now() };
    this.#running.set(executionId, entry);
    entry.isHolding = await this.#observer.isHolding(assignment);
    return entry.isHolding;
  }

  stop(executionId: string): Promise<boolean> {
    return this.#workloads.stop(executionId);
  }

  remove(executionId: string): Promise<boolean> {
    this.#running.delete(executionId);
    this.#observer.forget(executionId);
    return this.#workloads.remove(executionId);
  }

  diagnose(plans: Plan[], timeoutMs: number): Promise<Diagnosis> {
    return diagnose(plans, timeoutMs, {
      api: this.#api,
      view: this.#view,
      probes: this.#probes,
      context: this.#context,
    });
  }

  listBackups(plan: Plan, timeoutMs: number): Promise<SourceListing> {
    return listInPod(plan, timeoutMs, {
      probes: this.#probes,
      workloads: this.#workloads,
      context: this.#context,
    });
  }

  describe(): Promise<Description> {
    return describe(this.#api, this.#view, this.#workloads, this.#context.settings);
  }

  async close(): Promise<void> {
    const closed = Promise.all(this.#duties.map((duty) => duty.close()));
    this.#closing.abort();
    await this.#api.close();
    await closed;
  }

  #withWarnings(evidence: Evidence, { plan }: Assignment): Evidence {
    const warnings = networkWarnings(evidence, plan.source, this.#view.policiesAreEnforced);
    return { ...evidence, warnings: [...evidence.warnings, ...warnings] };
  }
}
