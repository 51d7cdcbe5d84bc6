import { join } from 'node:path';
import { freePort } from '../support/ports.ts';
import { sqliteBackup } from './backups.ts';

/**
 * Gives every page something to show, from real checks of real backups: plans of each health, a check of each verdict,
 * a worker that is offline and a channel that fails. Resolves with the pages' addresses, by name.
 */
export async function setScene(system, { receiver, rounds }) {
  const { api, directory } = system;
  await Promise.all([
    system.startReporter(),
    system.startExecutor({ name: 'frankfurt', labels: { site: 'fra' } }),
  ]);
  await system.addWorker('virginia', { labels: { site: 'iad' }, capacity: 4 });
  await api.post('tokens', { name: 'auditor', role: 'viewer' });
  await api.post('tokens', { name: 'nightly-backup', role: 'trigger', plans: ['orders'] });

  const backUp = (name, tables, hoursOld) => sqliteBackup(directory, name, tables, hoursOld);
  const backups = {
    orders: (round) =>
      backUp('orders', { orders: 20_000 + 900 * round, customers: 3100 + 40 * round, coupons: 12 }, 3.3),
    billing: (round) =>
      backUp('billing', { invoices: 8200 + 150 * round, payments: 7900, refunds: 41 }, 25.2),
    wiki: () => backUp('wiki', { pages: 640 }, 62),
  };
  const assert = [
    { tables: { min: 3 } },
    { shrinkage: { max: '10%' } },
    { restoreTime: { max: '15m' } },
    { backupAge: { max: '26h' } },
  ];
  const nightly = { schedule: '0 5 * * *', notify: ['oncall'] };
  const missing = { type: 'file', path: join(directory, 'backups', 'ledger-*.sqlite') };

  await api.apply({
    plans: [
      { name: 'orders', description: 'The shop, every night', source: backups.orders(0), assert, ...nightly },
      {
        name: 'billing',
        description: 'Invoices and payments',
        source: backups.billing(0),
        assert,
        ...nightly,
      },
      { name: 'wiki', description: 'The handbook', source: backups.wiki(), ...nightly, notify: ['chat'] },
      { name: 'ledger', description: 'Kept in Virginia', source: missing, workers: { site: 'iad' } },
    ],
    channels: [
      { name: 'oncall', type: 'webhook', url: receiver.url },
      { name: 'chat', type: 'slack', url: `http://127.0.0.1:${await freePort()}/` },
    ],
  });

  let passed;
  for (let round = 0; round < rounds; round++) {
    backups.orders(round);
    backups.billing(round);
    [passed] = await Promise.all([api.run('orders'), api.run('billing')]);
  }
  backUp('billing', { invoices: 2100, payments: 7900 }, 1.2);
  const [failed] = await Promise.all([api.run('billing'), api.run('wiki')]);

  await api.post(`checks/${await api.enqueue('ledger')}/cancel`);
  const queued = await api.enqueue('ledger');
  await api.untilRead('deliveries', ({ items }) => items.some(({ lastError }) => lastError));
  await api.post('silences', { plan: 'wiki', duration: '4h', comment: 'Its backup job is being moved' });

  return {
    overview: '',
    plan: '/plans/orders',
    'failing-plan': '/plans/billing',
    'stale-plan': '/plans/wiki',
    checks: '/checks',
    'passed-check': `/checks/${passed.id}`,
    'failed-check': `/checks/${failed.id}`,
    'queued-check': `/checks/${queued}`,
    workers: '/workers',
    worker: '/workers/frankfurt',
    'offline-worker': '/workers/virginia',
    logs: '/workers/frankfurt?tab=logs&tail=50',
    channels: '/channels',
    report: '/report',
    changes: '/changes',
    tokens: '/tokens',
  };
}
