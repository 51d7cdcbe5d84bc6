import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startProcess } from '../support/processes.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { button, launchBrowser, link, newPage, region, sees } from './browser.ts';

test.skipIf(lacksPrograms('chromium'))(
  "the demo's link leads a new user to a real restore",
  async () => {
    const demo = startProcess(
      [join(import.meta.dirname, '../../examples/demo/main.ts'), '--serve', '--port', '0'],
      {},
    );
    onTestFinished(() => demo.kill('SIGTERM'));
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());

    await expect.poll(demo.output, { timeout: 240_000 }).toMatch(/#token=\S+\n/);
    const address = new URL(/http\S+#token=\S+/.exec(demo.output())[0]);
    const page = await newPage(browser, address.origin);
    await page.goto(address.href);
    await button(page, 'Sign in').waitFor();
    expect(page.url()).toBe(`${address.origin}/`);

    await page.keyboard.press('Enter');
    await sees(region(page, 'Summary'), '2 of 3 plans are not proven');

    await link(page, 'orders').click();
    await region(page, 'History').getByRole('link').click();
    await sees(region(page, 'Summary'), '22,850 rows in 2 tables came back');
    await sees(region(page, 'Repairs'), /role/);
    await sees(region(page, 'Not proved'), /password/);

    await button(page, 'Sign out').click();
    expect(await page.getByLabel('Token').inputValue()).toBe('');
  },
  300_000,
);
