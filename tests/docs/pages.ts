import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as getNodeText } from 'mdast-util-to-string';

export const ROOT = join(import.meta.dirname, '../..');
export const DOCS = readdirSync(join(ROOT, 'docs')).flatMap((name) =>
  name.endsWith('.md') ? `docs/${name}` : [],
);

const flattenNode = (node) => [node, ...(node.children ?? []).flatMap(flattenNode)];
export const parsePage = (page) => flattenNode(fromMarkdown(readFileSync(join(ROOT, page), 'utf8')));

/** The unparsed arguments of each `skillgauge` command in the code blocks of `nodes`. */
export const listCommands = (nodes) =>
  nodes
    .filter(({ type }) => type === 'code')
    .flatMap(({ value }) => value.replaceAll('\\\n', ' ').split(/\n| && /))
    .flatMap(
      (line) =>
        /^\s*(?:\$ )?(?:\w+=\S+ )*(?:npx --no -- )?skillgauge (.+?)(?:\s+# .*)?$/.exec(line)?.[1] ?? [],
    );

export function getSection(page, title) {
  const nodes = parsePage(page);
  const start = nodes.findIndex((node) => node.type === 'heading' && getNodeText(node) === title);
  const end = nodes.findIndex(({ type }, index) => type === 'heading' && index > start);
  return start < 0 ? [] : nodes.slice(start, end < 0 ? undefined : end);
}

/** The anchors that GitHub generates for a page's headings. */
export const listAnchors = (page) =>
  parsePage(page)
    .filter(({ type }) => type === 'heading')
    .map((node) =>
      getNodeText(node)
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );
