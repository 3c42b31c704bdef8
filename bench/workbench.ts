// Drives `skillgauge ui` in Chromium, on a small generated project and on one with 300 skills and 500 runs.
import { once } from 'node:events';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { withDir } from 'tmp-promise';
import { listRuns } from '../src/eval/store/list.ts';
import { readRun } from '../src/eval/store/read.ts';
import { launchBrowser } from '../tests/support/chromium.ts';
import { computeMedian, printTable } from './support/print.ts';
import { CLI_PATH } from './support/process.ts';
import { createProjectFixture, DEFAULT_SIZE } from './wide/fixture.ts';
import { storeEarlierRuns } from './wide/history.ts';

const SIZES = [
  { skills: 10, runs: 20 },
  { skills: 300, runs: 500 },
];
const START_COUNT = 5;
const KEYSTROKE_COUNT = 21;
/** Long enough for the file watcher's initial scan. */
const SETTLE_MS = 5000;

export default async function runWorkbenchBenchmark({ only = '', seed = '0' }) {
  const browser = await launchBrowser();
  const rows = new Map();
  try {
    for (const size of SIZES) {
      const column = `${size.skills} skills, ${size.runs} runs`;
      if (!column.includes(only)) continue;
      const recordTime = (name, ms) => {
        rows.getOrInsert(name, { '': name })[column] = `${Math.round(ms)} ms`;
      };
      await withDir(
        async ({ path }) => {
          const fixture = await createProject(path, size, seed);
          await measureProject(fixture, browser, recordTime).finally(fixture.close);
        },
        { unsafeCleanup: true },
      );
    }
  } finally {
    await browser.close();
  }
  printTable([...rows.values()]);
}

/** One run covers every skill. The others cover one skill, with the rest as competitors. */
export async function createProject(root, { skills, runs }, seed) {
  const fixture = await createProjectFixture(root, { ...DEFAULT_SIZE, skills, cases: 10, size: 4 }, seed);
  const reportsDirectory = join(fixture.cwd, 'reports');
  const runEval = (...args) =>
    execa(process.execPath, [CLI_PATH, 'eval', ...args], {
      cwd: fixture.cwd,
      env: fixture.env,
      extendEnv: false,
      reject: false,
    });
  await runEval('--only', 'trigger');
  await runEval(fixture.skill);
  storeEarlierRuns(await readRun(listRuns(reportsDirectory)[0]), runs - 2, reportsDirectory);
  return fixture;
}

async function measureProject({ cwd, env, skill }, browser, recordTime) {
  const startTimes = [];
  for (let round = 1; round <= START_COUNT; round++) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    const startedAt = performance.now();
    const server = execa(process.execPath, [CLI_PATH, 'ui', '--no-open'], { cwd, env, extendEnv: false });
    try {
      const [line] = await once(createInterface(server.stdout), 'line');
      await page.goto(line.replace('Workbench: ', ''));
      await page.locator('main a[href^="#/skill?"]').first().waitFor();
      startTimes.push(performance.now() - startedAt);
      if (round < START_COUNT) continue;
      recordTime(`Command to the Library's skills, median of ${START_COUNT}`, computeMedian(startTimes));
      await waitForText(page, '%');
      recordTime("Command to the Library's rates", performance.now() - startedAt);
      await sleep(SETTLE_MS);
      await measureViews(page, cwd, skill, recordTime);
    } finally {
      await page.close();
      server.kill('SIGINT');
      await server;
    }
  }
}

async function measureViews(page, cwd, skill, recordTime) {
  async function measureAction(name, action, expectedText) {
    await sleep(SETTLE_MS);
    const startedAt = performance.now();
    await action();
    await waitForText(page, expectedText);
    recordTime(name, performance.now() - startedAt);
  }
  const openView = (view, params) =>
    page.evaluate((href) => location.assign(href), `#/${view}?${new URLSearchParams(params)}`);
  async function measureNavigation(name, view, params, expectedText) {
    await openView('settings');
    await measureAction(name, () => openView(view, params), expectedText);
  }
  async function measurePrompt(name, view, params, label) {
    await openView(view, params);
    const input = page.getByRole('textbox', { name: label });
    await input.fill(`Use the ${skill} skill.`);
    await measureAction(name, () => input.press('Enter'), 'Done. ');
  }

  const runs = listRuns(join(cwd, 'reports')).map((directory) => basename(directory));
  const skillParams = { path: join(cwd, '.thclaws/skills', skill, 'SKILL.md') };
  await measureNavigation('Open Runs', 'runs', {}, skill);
  await measureNavigation(
    'Open the run of every skill',
    'runs',
    { run: runs.find((id) => id.endsWith('-skills')) },
    '%',
  );
  await measureNavigation('Compare two runs', 'runs', { run: runs[0], against: runs[1] }, '%');
  await measureNavigation('Open the Library again, with rates', 'library', {}, '%');
  await measureNavigation('Search the marketplace', 'marketplace', { q: 'invoice' }, 'listed-');
  await measurePrompt(
    'Playground: a skill and three commands',
    'playground',
    { models: 'oai/fake' },
    'Prompt',
  );
  await measurePrompt('Chat: the same', 'chat', {}, 'Message');
  await measureNavigation('Open a skill, with verdicts', 'skill', skillParams, '%');
  const runButton = page.getByRole('button', { name: 'Run', exact: true });
  await measureAction('Run its cases, all stored', () => runButton.click(), 'Finished');
  await sleep(SETTLE_MS);
  await page.locator('.cm-line').first().click();
  await page.keyboard.press('Control+End');
  const lintTimes = [];
  for (let count = 0; count < KEYSTROKE_COUNT; count++) lintTimes.push(await measureKeystroke(page));
  recordTime(`Keystroke to lint result, median of ${KEYSTROKE_COUNT}`, computeMedian(lintTimes));
  recordTime('Keystroke to lint result, slowest', Math.max(...lintTimes));
}

/** Measured in the page: from the key event to the first frame after the lint response. */
async function measureKeystroke(page) {
  await page.evaluate(() => {
    const { promise, resolve } = Promise.withResolvers();
    globalThis.lintTime = promise;
    let keyTime = 0;
    addEventListener('keydown', ({ timeStamp }) => (keyTime = timeStamp), { once: true, capture: true });
    new PerformanceObserver((list, observer) => {
      if (!list.getEntries().some(({ name }) => name.endsWith('/lintDraft'))) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - keyTime));
    }).observe({ type: 'resource' });
  });
  await page.keyboard.press('a');
  return page.evaluate(() => globalThis.lintTime);
}

/** Polls at a fixed interval, since a locator's own retries back off to 500 ms. */
function waitForText(page, text) {
  return page.waitForFunction(
    // biome-ignore lint/performance/useDomNodeTextContent: hidden text must not match.
    (expected) => document.querySelector('main')?.innerText.includes(expected),
    text,
    { polling: 25, timeout: 120_000 },
  );
}
