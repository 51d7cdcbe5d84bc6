import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { startSystem } from '../support/system.ts';
import { endlessAssertion, sqliteBackup } from './backups.ts';
import { button, download, launchBrowser, link, newPage, region, sees, signIn } from './browser.ts';

const source = { type: 'file', path: '/backups/*.dump' };

describe.skipIf(lacksPrograms('chromium'))('a person in a hurry', () => {
  let system;
  let browser;

  beforeAll(async () => {
    [system, browser] = await Promise.all([startSystem(), launchBrowser()]);
  });

  afterAll(() => Promise.all([browser?.close(), system?.stop()]));

  async function open(address, token = system.token) {
    const page = await newPage(browser, system.url, { timezoneId: 'Europe/Berlin' });
    await signIn(page, token, address);
    return page;
  }

  async function projectWith(name, plans) {
    const api = apiClient(system.url, system.token, name);
    await api.apply({ plans });
    return api;
  }

  /** Its second half comes once the page has changed under the pointer, as it does with a quick server. */
  async function doubleClick(page, first, next) {
    await first.click();
    await next.waitFor();
    await next.hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  }

  test('changes one thing with a double click', async () => {
    const api = await projectWith('clicks', [{ name: 'orders', source, schedule: '0 0 29 2 *' }]);
    await api.post('workers', { name: 'fra' });
    for (const duration of ['1h', '2h']) await api.post('silences', { plan: 'orders', duration });
    const page = await open('/projects/clicks/workers/fra');
    const sent = [];
    page.on('request', (request) => request.method() === 'GET' || sent.push(request.url().split('/')[6]));

    await doubleClick(page, button(page, 'Drain'), button(page, 'Resume'));
    await page.goto('/projects/clicks/plans/orders');
    await doubleClick(page, button(page, 'Pause'), button(page, 'Resume'));
    const onlyOne = page.locator('tbody tr:only-child').getByRole('button', { name: 'End now' });
    await doubleClick(page, button(page, 'End now').first(), onlyOne);
    await doubleClick(page, button(page, 'Run now'), button(page, 'Cancel check'));

    expect(await page.getByRole('dialog').count()).toBe(0);
    expect(sent).toEqual(['workers', 'plans', 'silences', 'checks']);
    expect((await api.get('workers/fra')).draining).toBe(true);
    expect((await api.get('plans/orders')).paused).toBe(true);
    expect((await api.get('silences')).items).toHaveLength(1);
  });

  test('changes one thing with two quick single clicks, and can change it back a moment later', async () => {
    const api = await projectWith('taps', [{ name: 'orders', source, schedule: '0 0 29 2 *' }]);
    const page = await newPage(browser, system.url);
    await page.clock.install();
    await signIn(page, system.token, '/projects/taps/plans/orders');
    const { x, y } = await button(page, 'Pause').boundingBox();
    const sent = [];
    page.on(
      'request',
      (request) => request.method() === 'POST' && sent.push(request.url().split('/').at(-1)),
    );

    await page.clock.pauseAt(Date.now() + 600_000);
    await page.mouse.click(x + 20, y + 10);
    const isOffered = async () => {
      await page.clock.runFor(1);
      return page.locator('button[aria-busy=false]', { hasText: 'Resume' }).count();
    };
    await expect.poll(isOffered, { interval: 200 }).toBe(1);
    await page.mouse.click(x + 20, y + 10);
    await page.clock.resume();
    expect(sent).toEqual(['pause']);

    await button(page, 'Resume').click();
    await api.untilRead('plans/orders', ({ paused }) => !paused);
  });

  test('downloads the report of the dates that are typed, without pressing Show', async () => {
    const page = await open('/projects/default/report');
    const [from, to] = [15, 7].map((days) =>
      new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10),
    );
    await page.getByLabel('From (UTC)').fill(from);
    await page.getByLabel('To, included').fill(to);

    const file = await download(page, button(page, 'Download HTML'));
    expect(file.name).toBe(`restore-report-default-${to}.html`);
    expect(file.text).toContain(`<title>Restore report for default, ${from} to ${to}</title>`);
    await sees(page, `${from} to ${to}, in UTC`);
  });

  test.for(['a new tab', 'the same tab'])(
    'leaves no token from a link that was opened in %s',
    async (where) => {
      const page = await open('/projects/default/workers');
      if (where === 'a new tab') await page.goto('/projects/default/checks');
      await page.goto(`/projects/default/workers#token=${system.token}`);
      await expect.poll(() => page.url()).not.toContain('token');

      await button(page, 'Sign out').click();
      expect(await page.getByLabel('Token', { exact: true }).inputValue()).toBe('');
    },
  );

  test("keeps a new worker's identity past Escape, then rotates it and removes the worker", async () => {
    const api = await projectWith('sites', []);
    const page = await open('/projects/sites/workers');
    const identity = join(system.directory, 'identity.json');
    const save = async () => {
      await writeFile(identity, (await download(page, button(page, 'Download the identity file'))).text);
      await page.keyboard.press('Escape');
    };

    await button(page, 'Add a worker').click();
    await page.getByLabel('Name').fill('oslo');
    await button(page, 'Add worker').click();
    await button(page, 'Download the identity file').waitFor();
    await page.keyboard.press('Escape');
    await sees(page, 'The identity of oslo is not saved yet');
    await button(page, 'Show it again').click();
    await save();
    const executor = await system.startExecutor({ identity });
    await api.untilRead('workers/oslo', ({ accepting }) => accepting);

    await link(page, 'oslo').click();
    await button(page, 'Rotate identity').click();
    await button(page, 'Rotate the identity').click();
    await sees(region(page, 'Summary'), /last seen at \d+ \w+ \d{4}, [\d:]+ CES?T\./);
    await save();
    await api.untilRead('workers/oslo', ({ accepting }) => accepting);

    await button(page, 'Remove').click();
    await button(page, 'Remove the worker').click();
    await sees(page, 'There is no worker');
    await executor.kill();
  });

  test('is told of a mistyped project, and led out of one that the token does not reach', async () => {
    const api = await projectWith('payroll', [{ name: 'salaries', source }]);
    const admin = await open('/projects/payrol');
    await sees(admin, 'There is no project named payrol');
    await link(admin, 'payroll').click();
    await link(admin, 'salaries').waitFor();
    expect(await admin.getByText('There is no project').count()).toBe(0);

    const { token } = await api.post('tokens', { name: 'jane@example.com', role: 'responder' });
    const jane = await open('/projects/default/plans/orders', token);
    await link(jane, 'Go to project payroll').click();
    await link(jane, 'salaries').click();
    await button(jane, 'Run now').waitFor();
  });

  test('reads local times in Changes, and what an operator may do', async () => {
    const api = await projectWith('words', [{ name: 'orders', source }]);
    await api.post('silences', { plan: 'orders', duration: '1h' });
    const page = await open('/projects/words/changes');
    await sees(page, /plan orders, until \d+ \w+ \d{4}, [\d:]+ CES?T$/);

    await link(page, 'Tokens').click();
    await button(page, 'Create a token').click();
    await page.getByLabel('Role').selectOption('operator');
    await sees(page.getByRole('dialog'), 'changes and deletes plans and channels');
  });

  test('sees on the overview that a check runs, and on the chart the fewest rows that pass', async () => {
    const backup = (name, rows) => sqliteBackup(system.directory, name, { orders: rows });
    await system.startExecutor();
    await system.api.apply({
      plans: [
        { name: 'slow', source: backup('slow', 1), assert: [endlessAssertion] },
        { name: 'shop', source: backup('shop', 1000), assert: [{ shrinkage: { max: '70%' } }] },
      ],
    });
    await system.api.run('shop');
    const id = await system.api.enqueue('slow');

    const page = await open('/projects/default');
    await link(page.getByRole('row', { name: 'slow' }), 'Running').waitFor();
    await system.api.post(`checks/${id}/cancel`);
    await link(page, 'shop').click();
    await sees(page, /^next: at least 300$/);

    backup('shop', 300);
    expect((await system.api.run('shop')).status).toBe('passed');
  });
});
