import MarkdownIt, { type Token } from 'markdown-it';
import { type ComponentChildren, h } from 'preact';
import { useMemo } from 'preact/hooks';
import './markdown.css';

const parser = new MarkdownIt({ html: false, breaks: true });
const SAFE_URL = /^(https?:\/\/|mailto:)/i;

/** Renders untrusted Markdown as nodes. HTML stays text, an image becomes a link, and only `SAFE_URL`s are linked. */
export function Markdown({ text }: { text: string }) {
  const nodes = useMemo(() => renderTokens(parser.parse(text, {}).values()), [text]);
  return <div class="markdown">{nodes}</div>;
}

/** Consumes `tokens` up to the one that closes the current element. */
function renderTokens(tokens: Iterator<Token>): ComponentChildren[] {
  const nodes: ComponentChildren[] = [];
  for (let next = tokens.next(); !next.done && next.value.nesting !== -1; next = tokens.next()) {
    const token = next.value;
    nodes.push(token.nesting === 1 ? renderElement(token, renderTokens(tokens)) : renderLeaf(token));
  }
  return nodes;
}

function renderElement(token: Token, children: ComponentChildren): ComponentChildren {
  if (token.hidden) return children;
  switch (token.type) {
    case 'link_open':
      return renderLink(String(token.attrGet('href')), children);
    case 'heading_open':
      return h('h4', { dir: 'auto' }, children);
    case 'table_open':
      return h('div', { class: 'scroll' }, h('table', null, children));
    case 'ordered_list_open':
      return h('ol', { start: Number(token.attrGet('start') ?? 1) }, children);
    default:
      return h(token.tag, token.type === 'paragraph_open' ? { dir: 'auto' } : null, children);
  }
}

function renderLeaf(token: Token): ComponentChildren {
  switch (token.type) {
    case 'inline':
      return renderTokens((token.children ?? []).values());
    case 'image':
      return renderLink(String(token.attrGet('src')), `Image: ${token.content || token.attrGet('src')}`);
    case 'fence':
    case 'code_block':
      return <pre>{token.content}</pre>;
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    default:
      return token.content;
  }
}

/** The page's own URL contains the server's token, so it must not be sent as the referrer. */
function renderLink(url: string, children: ComponentChildren): ComponentChildren {
  if (!SAFE_URL.test(url)) return [children, ` (${url})`];
  return (
    <a href={url} title={url} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
