import { render } from 'preact';
import { ComparisonReport } from './comparison.tsx';
import { Frame } from './frame.tsx';
import { HostContext } from './host.ts';
import { loadPage, loadTranscript } from './load.ts';
import { RunReport } from './run.tsx';
import './styles/index.css';
import './styles/page.css';

const page = loadPage();
document.title = `${page.kind === 'run' ? page.id : `${page.before} → ${page.after}`} · skillgauge`;
render(
  <HostContext.Provider value={{ Frame, loadTranscript }}>
    {page.kind === 'run' ? <RunReport page={page} /> : <ComparisonReport page={page} />}
  </HostContext.Provider>,
  document.getElementById('app') as HTMLElement,
);
