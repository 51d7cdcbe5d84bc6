import { sqliteBackup } from './backups.ts';

const databases = {
  accounts: { description: 'Users, teams and sign-ins', schedule: '0 */6 * * *', hoursOld: 1.2 },
  analytics: { description: 'The event store', schedule: '0 2 * * 0', hoursOld: 30.6 },
  inventory: { description: 'Stock in every warehouse', schedule: '30 4 * * *', hoursOld: 7.4 },
  support: { description: 'Tickets and their replies', schedule: '0 3 * * *', hoursOld: 9.1 },
};

/** More plans, with a history and an old failure among them, so that a picture looks like a real installation. */
export async function addFleet({ api, directory }, rounds) {
  const backUp = (name, rows) => sqliteBackup(directory, name, { records: rows }, databases[name].hoursOld);
  const plans = Object.entries(databases).map(([name, { description, schedule }]) => ({
    name,
    description,
    schedule,
    source: backUp(name, 5000),
    assert: [{ shrinkage: { max: '10%' } }],
  }));
  await api.apply({ plans });

  for (let round = 0; round < rounds; round++) {
    backUp('inventory', round === Math.floor(rounds / 2) ? 40 : 5000);
    const due = plans.filter(({ name }) => name !== 'analytics' || round % 4 === 0);
    await Promise.all(due.map(({ name }) => api.run(name)));
  }
}
