// What every source must do. A new one needs a file in stores/, which fills a real store and can break it.
import { sourceCatalogue } from '@restoreproof/workflows/catalogue';
import { beforeAll, describe, expect, test } from 'vitest';
import { lacksPrograms } from '../support/requirements.ts';
import { shop } from './backups.ts';
import { expectOrders, verify } from './command.ts';

// Those that hold logs cannot be filled with dumps. test/engines has their contract.
for (const [type] of Object.entries(sourceCatalogue).filter(([, { holdsLogs }]) => !holdsLogs)) {
  const { needs, holding } = await import(`./stores/${type}.ts`);

  describe.skipIf(lacksPrograms(...needs))(type, () => {
    let store;
    const filledAt = Date.now();
    beforeAll(async () => {
      store = await holding({ older: shop(2), newest: shop(300), foreign: shop(4) });
    });

    const verifyWith = ({ args, environment, under }) =>
      verify(args, { under, environment: { ...store.environment, ...environment } });
    const verifyNamed = (name) => verifyWith({ args: [...store.args, '--backup', name] });

    test('restores the newest match, says when it was made, and only reads', async () => {
      const before = await store.state();
      const evidence = await verifyWith(store);
      expectOrders(evidence, 300);
      expect(Date.parse(evidence.backup.createdAt)).toBeGreaterThan(filledAt - 2000);
      expect(Date.parse(evidence.backup.createdAt)).toBeLessThan(Date.now());
      expect(await store.state()).toEqual(before);
    });

    test('restores the backup that is named', async () => {
      const { olderName, args } = store;
      expectOrders(await verifyNamed(olderName ?? args[0]), olderName ? 2 : 300);
    });

    test('never opens a named backup that the source does not match', async () => {
      const evidence = await verifyNamed(store.foreignName);
      expect(evidence).toEndAs('backup_not_found');
      expect(evidence.backup).toBeNull();
    });

    test('fails a damaged backup', async () => {
      expect(await verifyWith(store.damaged())).toEndAs('backup_corrupt');
    });

    test('fails where there is no backup', async () => {
      expect(await verifyWith(store.absent())).toEndAs('no_backup');
    });

    test('does not blame the backup for wrong credentials', async () => {
      const refused = store.refused();
      expect(await verifyWith(refused)).toMatchObject({
        verdict: 'infrastructure_error',
        reason: { code: refused.code },
      });
    });

    test('does not blame the backup for a store that is down', async () => {
      expect(await verifyWith(await store.unreachable())).toEndAs('source_unreachable');
    });
  });
}
