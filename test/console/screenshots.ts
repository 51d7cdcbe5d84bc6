// Photographs every page in both themes and on a phone: ./dev exec node test/console/screenshots.ts FOLDER
import { join } from 'node:path';
import { startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { button, launchBrowser, sees, signIn, visit } from './browser.ts';
import { addFleet } from './fleet.ts';
import { setScene } from './scene.ts';

const folder = process.argv[2];
if (!folder) throw new Error('Name the folder for the screenshots.');

const desktop = { width: 1280, height: 640 };
const settings = {
  light: { colorScheme: 'light', viewport: desktop },
  dark: { colorScheme: 'dark', viewport: desktop },
  phone: { colorScheme: 'light', viewport: { width: 375, height: 700 } },
};

const [system, browser, receiver] = await Promise.all([startSystem(), launchBrowser(), startReceiver()]);
try {
  const pages = await setScene(system, { receiver, rounds: 20 });
  await addFleet(system, 20);
  for (const [setting, options] of Object.entries(settings)) {
    const page = await browser.newPage({ baseURL: system.url, deviceScaleFactor: 2, ...options });
    const photograph = (name) =>
      page.screenshot({ path: join(folder, `${name}-${setting}.png`), fullPage: true });

    await visit(page, '/');
    await photograph('sign-in');
    await signIn(page, system.token, '/projects/empty');
    await sees(page, 'add the first plan');
    await photograph('first-plan');

    for (const [name, address] of Object.entries(pages)) {
      await visit(page, `/projects/default${address}`);
      await photograph(name);
    }

    await visit(page, '/projects/default/workers');
    await button(page, 'Add a worker').click();
    await page.getByLabel('Name').fill(`oslo-${setting}`);
    await button(page, 'Add worker').click();
    await sees(page, 'is offered only now');
    await photograph('new-worker');
    await page.close();
  }
} finally {
  await Promise.all([system.stop(), browser.close(), receiver.stop()]);
}
