import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TextReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { expect, test } from 'vitest';
import { createCallReply, startDefaultModel } from '../chat/support.ts';
import { runCli } from '../support/cli.ts';
import { writeProject } from '../support/project.ts';

async function createZip(parts) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const [name, text] of Object.entries(parts)) await writer.add(name, new TextReader(text));
  return Buffer.from(await writer.close());
}

test('text checks test the text of documents', async () => {
  const formatSlide = (text) => `<p:sld><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:sld>`;
  const checks = [
    { file: 'o.xlsx', equals: 'name,total\nAda,3' },
    { file: 'a.pdf', contains: 'Invoice 1042', not_contains: 'Page 1' },
    { file: 'a.docx', equals: 'Ada & co\nB\tC' },
    { file: 'a.pptx', equals: 'Two\nTen' },
  ];
  const cwd = writeProject(
    { follow: [{ prompt: 'Go', fixtures: 'fixtures', expect: checks }] },
    {
      'evals/fixtures/a.pdf': readFileSync(join(import.meta.dirname, '../../evals/fixtures/invoice.pdf')),
      'evals/fixtures/a.docx': await createZip({
        'word/document.xml':
          '<w:body><w:p><w:t>A</w:t><w:t>da &amp; co</w:t></w:p><w:p><w:t>B</w:t><w:tab/><w:t>C</w:t></w:p></w:body>',
      }),
      'evals/fixtures/a.pptx': await createZip({
        'ppt/slides/slide10.xml': formatSlide('Ten'),
        'ppt/slides/slide2.xml': formatSlide('Two'),
      }),
    },
  );
  const write = createCallReply('Write', { path: 'o.xlsx', content: 'name,total\nAda,3' });
  const reply = ({ body }) => (body.messages.length === 4 ? write : { text: 'Done' });
  const { env } = await startDefaultModel(...Array(10).fill(reply));
  const { stdout } = await runCli(cwd, ['eval', '-m', 'oai/own', '--json'], { env });
  expect(JSON.parse(stdout).results[0]).toMatchObject({ follows: { rate: 1 }, unmeasured: 0 });
});
