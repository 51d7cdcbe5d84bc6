import { randomUUID } from 'node:crypto';
import { apiClient } from '../support/api.ts';

/** A plan that no worker takes. */
export function idlePlan(name, settings = {}) {
  return { name, source: { type: 'file', path: `/backups/${name}.db` }, notify: ['oncall'], ...settings };
}

/** A project for one test, so that tests can share a server. */
export async function newProject(system, configuration, name = `p${randomUUID().slice(0, 8)}`) {
  const api = apiClient(system.url, system.token, name);
  await api.apply(configuration);

  return Object.assign(api, {
    name,
    cli: (...args) => system.cli(args, { environment: { RESTOREPROOF_PROJECT: name } }),
    /** The quickest way to a verdict, and it needs no worker. */
    async finishCheck(plan) {
      const id = await api.enqueue(plan);
      await api.post(`checks/${id}/cancel`);
      return id;
    },
    async deliveries(query = '') {
      const items = [];
      let cursor = '';
      do {
        const page = await api.get(`deliveries?limit=500&${query}${cursor && `&cursor=${cursor}`}`);
        items.push(...page.items);
        cursor = page.nextCursor;
      } while (cursor);
      return items;
    },
  });
}
