// Undelivered messages on the overview, and the buttons that send them again.
import assert from 'node:assert/strict';
import { PHONE } from '../support/browser.js';
import { eventually } from '../support/harness.js';
import { causeAlert, deliveriesOf, isTried } from '../support/outbox.js';
import { httpReceiver } from '../support/receivers.js';
import { dashboardTest, LONG_NAME, MARKUP } from './fixtures.js';

/** Has one alert, by its benchmark's name, meet each answer. After that the receiver works. */
async function refuse({ daemon, sandbox, t }, answers) {
  const receiver = await httpReceiver(t);
  sandbox.write('site.yaml', `channels:\n${receiver.channel}`);
  daemon.child.kill('SIGHUP');
  await eventually(async () => (await daemon.get('channels')).items.length, 'the channel');
  for (const [name, answer] of Object.entries(answers)) {
    receiver.answers.push(answer);
    await deliveriesOf(daemon, await causeAlert(daemon, name), isTried);
  }
  return receiver;
}

const config = 'channels: []';
const GONE = [410];
const LATER = [404, { 'retry-after': '3600' }];
const button = (within, name) => within.getByRole('button', { name, exact: true });

dashboardTest(
  'the overview shows what is undelivered, and sends it again',
  { config },
  async (dashboard, site) => {
    const { page } = dashboard;
    const receiver = await refuse(site, { first: GONE, second: GONE, third: LATER });
    await dashboard.open();
    assert.match(await page.locator('h1').innerText(), /2 failed deliveries, 1 pending delivery$/);
    const card = dashboard.card('Undelivered messages');
    const third = card.getByRole('listitem').filter({ hasText: 'third' });
    assert.match(
      await third.innerText(),
      /Pending[^]*hook · 1 attempt, next at[^]*HTTP status 404/,
    );

    await button(third, 'Send again').click();
    await page.getByRole('dialog').getByLabel('Token', { exact: true }).fill(site.daemon.token);
    await page.keyboard.press('Enter');
    await third.waitFor({ state: 'detached' });
    assert.equal(receiver.messages().length, 1);

    await button(card, 'Send all failed again').click();
    await card.waitFor({ state: 'detached' });
    assert.equal(receiver.messages().length, 3);
    assert.doesNotMatch(await page.locator('h1').innerText(), /deliver/);
  },
);

dashboardTest('what is dismissed stays among all messages', { config }, async (dashboard, site) => {
  const { page } = dashboard;
  const receiver = await refuse(site, { first: GONE, second: LATER });
  await dashboard.open();
  await page.evaluate((token) => localStorage.setItem('warptrend.token', token), site.daemon.token);
  await dashboard.press('link', 'All undelivered');
  await button(page, 'Dismiss all failed').click();
  await button(page.getByRole('dialog'), 'Cancel').click();
  assert.equal((await site.daemon.get('overview')).undelivered.failed, 1);
  await button(page, 'Dismiss all failed').click();
  await button(page.getByRole('dialog'), 'Dismiss').click();
  await page.getByText('Message 1 ·').waitFor({ state: 'detached' });
  await button(page.getByRole('listitem'), 'Dismiss').click();
  await page.getByText('No delivery is pending or has failed.').waitFor();

  await dashboard.press('button', 'All');
  assert.equal(await page.getByText('Dismissed', { exact: true }).count(), 2);
  await button(page, 'Send again').first().click();
  assert.match((await receiver.await('failure')).title, /second/);
});

for (const [name, screen] of Object.entries({
  dark: { colorScheme: 'dark' },
  phone: { viewport: PHONE },
})) {
  dashboardTest(
    `messages are accessible, and stay text: ${name}`,
    { config, ...screen },
    async (dashboard, site) => {
      await refuse(site, { [MARKUP]: GONE, [LONG_NAME]: LATER });
      for (const hash of ['#/', '#/messages']) {
        await dashboard.open(hash);
        assert.ok((await dashboard.page.locator('.messages').textContent()).includes(MARKUP));
        await dashboard.assertPresentable();
      }
    },
  );
}
