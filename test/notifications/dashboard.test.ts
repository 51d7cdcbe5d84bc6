import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sqlitePlans } from '../support/example-plans.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { startSystem } from '../support/system.ts';
import { startInbox } from './inbox.ts';
import { idlePlan } from './projects.ts';
import { startPrometheus } from './servers.ts';

const file = join(import.meta.dirname, '../../infra/helm/restoreproof/files/dashboard.json');
const { panels, templating } = JSON.parse(readFileSync(file, 'utf8'));
const project = templating.list.find(({ name }) => name === 'project');

describe.skipIf(lacksPrograms('prometheus'))('the dashboard', () => {
  test('has data for every query, and counts nothing twice with two schedulers', async () => {
    const [system, inbox] = await Promise.all([startSystem(), startInbox()]);
    onTestFinished(() => system.stop());
    const { api } = system;
    const [second] = await Promise.all([
      system.startScheduler(),
      system.startExecutor(),
      system.addWorker('absent'),
    ]);
    await api.apply({
      plans: [
        ...Object.values(sqlitePlans(system.directory)),
        idlePlan('idle'),
        idlePlan('old', { staleAfter: '1ms' }),
      ],
      channels: [{ name: 'oncall', type: 'webhook', url: inbox.url }],
    });
    await Promise.all([api.run('good'), api.run('broken')]);

    const query = await startPrometheus([system.url, second.url]);
    await expect.poll(() => query('up == 1')).toHaveLength(2);
    const valuesOf = async ({ expr }) =>
      (await query(expr.replaceAll('$project', project.allValue))).map(({ value }) => Number(value[1]));

    for (const target of panels.flatMap(({ targets }) => targets)) {
      const hasData = async () => {
        // A rate needs a check between two scrapes.
        if (target.expr.includes('rate(')) await api.run('good');
        return (await valuesOf(target)).some(Number.isFinite);
      };
      await expect.poll(hasData, { message: target.expr }).toBe(true);
    }

    const stats = panels.filter(({ type }) => type === 'stat');
    const shown = await Promise.all(
      stats.map(async ({ title, targets }) => [title, await valuesOf(targets[0])]),
    );
    expect(Object.fromEntries(shown)).toEqual({
      'Failing plans': [1],
      'Stale plans': [1],
      'Unproven plans': [1],
      'Proven plans': [1],
      'Workers that take no checks': [1],
      'Failing channels': [0],
    });

    const [, metric, label] = /label_values\((\w+), (\w+)\)/.exec(project.query);
    expect((await query(metric))[0].metric[label]).toBe('default');
  });
});
