import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, expect, onTestFinished, vi } from 'vitest';
import { launchBrowser } from '../support/chromium.ts';
import { runCli } from '../support/cli.ts';
import { startFakeChatCompletions } from '../support/fakes/chat-completions.ts';
import { getControlReply } from '../support/project.ts';
import { writeFiles } from '../support/temp-directory.ts';

export { NO_BROWSER } from '../support/chromium.ts';

const TIMEOUT_MS = 60_000;

/** Retries `assertion` until it neither throws nor rejects, and returns its result. */
export const waitUntil = (assertion) => vi.waitFor(assertion, { timeout: TIMEOUT_MS, interval: 50 });

/**
 * Call once at the top level of a test file. The browser, servers and projects last until the file's tests end, so
 * tests can share a workbench that `beforeAll` starts.
 */
export function createWorkbenchHarness() {
  const disposables = new AsyncDisposableStack();
  let browserPromise;
  afterAll(() => disposables.disposeAsync());

  /**
   * Runs `skillgauge ui` in a new project with `files`, or in `directory`. The home directory is `.home` in it.
   * Every model `oai/NAME` replies with `script({ prompt, step, model, request })`, which returns
   * `{ text?, calls?: [{ name, input }] }`. `prompt` is the first user message, and `step` the number of earlier
   * replies. Controls always pass. `models` are the names that the fake server lists.
   */
  async function startWorkbench({ files = {}, directory, script, models, env, args = ['--port', '0'] } = {}) {
    const projectDirectory = directory ?? realpathSync(mkdtempSync(join(tmpdir(), 'skillgauge-test-')));
    if (!directory) disposables.defer(() => rmSync(projectDirectory, { recursive: true, force: true }));
    writeFiles(projectDirectory, files);
    const modelServer = script && (await startModelServer(script, models));
    if (modelServer) disposables.defer(modelServer.close);
    const fullEnv = {
      // A closed port, so that no test finds the developer's own Ollama.
      OLLAMA_BASE_URL: 'http://127.0.0.1:1',
      ...(modelServer && { OPENAI_COMPAT_BASE_URL: modelServer.url }),
      ...env,
    };
    let subprocess;

    const workbench = {
      directory: projectDirectory,
      url: '',
      modelServer,
      writeFiles: (newFiles) => writeFiles(projectDirectory, newFiles),
      /** Runs another command in the same project, with the same models. */
      runCli: (cliArgs) => runCli(projectDirectory, cliArgs, { env: fullEnv }),
      callRoute: (name, input) => callRoute(workbench.url, name, input),
      /** Resolves to the job, with its events and result, once it has ended. */
      waitForJob: (id) =>
        waitUntil(async () => {
          const job = await workbench.callRoute('getJob', { id });
          expect(job.endedAt).toBeDefined();
          return job;
        }),
      waitForQuestion: (id) =>
        waitUntil(async () => {
          const { question } = await workbench.callRoute('getJob', { id });
          expect(question).toBeDefined();
          return question;
        }),
      /** Resolves to the process's result. */
      stop(signal = 'SIGINT') {
        subprocess.kill(signal);
        return subprocess;
      },
      /** Starts a stopped server again, on the same port. */
      restart: () => spawnServer(['--port', new URL(workbench.url).port]),
      openPage: (hash = '', options = {}) => openPage(workbench.url + hash, options),
    };

    async function spawnServer(serverArgs) {
      subprocess = runCli(projectDirectory, ['ui', '--no-open', ...serverArgs], { env: fullEnv });
      const exited = subprocess.then(({ stderr }) => [`The server exited: ${stderr}`]);
      const [line] = await Promise.race([once(createInterface(subprocess.stdout), 'line'), exited]);
      expect(line).toMatch(/^Workbench: /);
      workbench.url = line.replace('Workbench: ', '');
    }

    await spawnServer(args);
    disposables.defer(() => workbench.stop());
    return workbench;
  }

  /** The page closes when the test ends. The test fails on a page error, a CSP violation, a dialog or a foreign request. */
  async function openPage(url, options) {
    browserPromise ??= launchBrowser().then((browser) => disposables.adopt(browser, () => browser.close()));
    const context = await (await browserPromise).newContext({
      viewport: { width: 1440, height: 900 },
      ...options,
    });
    context.setDefaultTimeout(TIMEOUT_MS);
    const errors = [];
    context.on('request', (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) errors.push(request.url());
    });
    context.on('console', (message) => {
      // Chromium logs every failed request, including expected ones.
      if (!message.text().startsWith('Failed to load resource')) errors.push(message.text());
    });
    context.on('weberror', (error) => errors.push(error.error().stack));
    context.on('dialog', (dialog) => {
      if (dialog.type() !== 'beforeunload') errors.push(`${dialog.type()}: ${dialog.message()}`);
      return dialog.accept();
    });
    onTestFinished(async () => {
      await context.close();
      expect(errors).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(url);
    return page;
  }

  return { startWorkbench };
}

/** Collects the events of the server at `url` into the returned array, until the test ends. */
export async function recordEvents(url) {
  const events = [];
  const [response] = await once(get(`${url}events`), 'response');
  onTestFinished(() => void response.destroy());
  createInterface(response)
    .on('line', (line) => line && events.push(JSON.parse(line.slice('data: '.length))))
    .on('error', () => events.push({ type: 'disconnected' }));
  await waitUntil(() => expect(events[0]).toMatchObject({ type: 'hello' }));
  return events;
}

/** Rejects with an error that has the response's `status`, `code` and `hint`. */
export async function callRoute(url, name, input = {}) {
  const response = await fetch(`${url}api/${name}`, { method: 'POST', body: JSON.stringify(input) });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(), body.error, { status: response.status });
  return body;
}

function startModelServer(script, models) {
  return startFakeChatCompletions(
    ({ body }) => {
      const { content } = body.messages.find(({ role }) => role === 'user');
      const prompt = typeof content === 'string' ? content : content.map(({ text = '' }) => text).join('');
      const step = body.messages.filter(({ role }) => role === 'assistant').length;
      // The probe for tool support.
      if (prompt === 'Ready?') return { text: 'Yes.' };
      return getControlReply(prompt) ?? script({ prompt, step, model: body.model, request: body });
    },
    { models, outlivesTest: true },
  );
}
