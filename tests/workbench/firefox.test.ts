import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import puppeteer from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { formatSkillFile } from '../support/cli.ts';
import { callSkill } from '../support/project.ts';
import { startHttpServer } from '../support/server.ts';
import { createWorkbenchHarness } from './support.ts';

const executablePath =
  process.env.FIREFOX_PATH ||
  ['firefox-esr', 'firefox'].map((name) => which.sync(name, { nothrow: true })).find(Boolean);
const NO_FIREFOX = !executablePath && process.env.SKILLGAUGE_TEST_BROWSER !== '1';
const { startWorkbench } = createWorkbenchHarness();

/**
 * Puppeteer drives a stock Firefox by WebDriver BiDi; Playwright sends commands that Firefox ESR lacks.
 * Background requests go to a proxy that rejects them.
 */
async function launchFirefox() {
  if (!executablePath) throw new Error('Put firefox-esr or firefox on PATH, or set FIREFOX_PATH.');
  const proxyPort = Number(
    new URL((await startHttpServer((_, response) => void response.destroy())).url).port,
  );
  const browser = await puppeteer.launch({
    browser: 'firefox',
    timeout: 120_000,
    defaultViewport: { width: 1440, height: 900 },
    executablePath,
    extraPrefsFirefox: {
      'network.dns.disabled': true,
      'network.proxy.type': 1,
      'network.proxy.http': '127.0.0.1',
      'network.proxy.http_port': proxyPort,
      'network.proxy.ssl': '127.0.0.1',
      'network.proxy.ssl_port': proxyPort,
      'network.proxy.allow_bypass': false,
      'network.proxy.failover_direct': false,
      'network.proxy.allow_hijacking_localhost': false,
    },
  });
  onTestFinished(() => browser.close());
  return browser;
}

test.skipIf(NO_FIREFOX)(
  'Firefox renders each view and the report with no error',
  { timeout: 300_000 },
  async () => {
    const workbench = await startWorkbench({
      files: {
        'skills/greet/SKILL.md': formatSkillFile('greet', '1. ทักทาย 挨拶する'),
        'evals/greet.yaml': 'repeats: 1\ntrigger:\n  should: [Greet Ann]\n',
        '.thclaws/settings.json': '{ "model": "oai/a", "marketplaceUrl": "./catalogue.json" }',
        'catalogue.json': JSON.stringify({
          schema: 1,
          skills: [
            {
              name: 'minutes',
              description: 'Takes notes',
              license: 'MIT',
              license_tier: 'open',
              install_url: './minutes',
            },
          ],
        }),
      },
      script: ({ step }) => (step === 0 ? callSkill('greet') : { text: 'Hello' }),
    });
    await workbench.runCli(['eval', '-m', 'oai/a', '--sandbox', 'virtual']);
    const reportsDirectory = join(workbench.directory, 'reports');
    const run = readdirSync(reportsDirectory).find((name) => /^\d{4}-/.test(name));
    const page = await (await launchFirefox()).newPage();
    page.setDefaultTimeout(60_000);
    const errors = [];
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));

    const waitForText = (selector, text) =>
      page.waitForFunction(
        (selector, text) =>
          [...document.querySelectorAll(selector)].some(({ textContent }) => textContent.includes(text)),
        { polling: 200 },
        selector,
        text,
      );

    for (const [hash, selector, text] of [
      ['library', '.library-rates', '100%'],
      [`skill?path=${join(workbench.directory, 'skills/greet/SKILL.md')}`, '.cm-content', 'ทักทาย 挨拶する'],
      ['playground', 'main form', 'Prompt'],
      ['chat', 'main .model-picker', 'oai/a'],
      ['marketplace', 'main a', 'Takes notes'],
      ['runs', 'main table', run],
      [`runs?run=${run}`, '.rate', '100%'],
      ['settings', '.settings-row', 'Anthropic'],
    ]) {
      await page.goto(`${workbench.url}#/${hash}`);
      await waitForText(selector, text);
      await page.waitForSelector('.loading-state', { hidden: true });
      const alerts = await page.$$eval('.callout.fail', (elements) =>
        elements.map(({ textContent }) => textContent),
      );
      expect(alerts, hash).toEqual([]);
    }

    await page.goto(pathToFileURL(join(reportsDirectory, run, 'report.html')).href);
    await page.locator('button.rate').click();
    await waitForText('dialog .turn', 'Greet Ann');
    expect(errors).toEqual([]);
  },
);
