import { useLayoutEffect } from 'preact/hooks';
import { useParam } from '../../location.ts';
import { HistoryPage } from './history-page.tsx';
import { ReportView } from './report-view.tsx';
import { RunList } from './run-list.tsx';
import './runs.css';

export function View() {
  const [[run], [against], [history]] = [useParam('run'), useParam('against'), useParam('history')];
  // A link to another page of this view starts at its top. The browser restores the position after Back.
  useLayoutEffect(() => scrollTo(0, 0), [run, against, history]);
  if (run) return <ReportView key={`${run}\n${against}`} run={run} against={against || undefined} />;
  return history ? <HistoryPage skill={history} /> : <RunList />;
}
