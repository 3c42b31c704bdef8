import { createContext } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { ComparisonReport } from '../../comparison.tsx';
import { type FrameProps, HostContext, type ReportHost } from '../../host.ts';
import { useParam } from '../../location.ts';
import { RunReport } from '../../run.tsx';
import { callRoute, useQuery } from '../client.ts';
import { Page, QueryView } from '../page.tsx';
import { RefetchContext, ReviewControls } from './review-controls.tsx';
import { ComparisonTools, RunActions, type RunPair } from './run-tools.tsx';

const RunPairContext = createContext<RunPair>({ run: '' });

/** The report of `run`, or of its comparison with `against`. */
export function ReportView({ run, against }: RunPair) {
  const [[model], [againstModel]] = [useParam('laterModel'), useParam('earlierModel')];
  const input = { run, against, model: model || undefined, againstModel: againstModel || undefined };
  // Skills and suites decide whether a run is out of date, and the settings which lint rules it cites.
  const query = useQuery('getReportPage', input, {
    kinds: against ? ['runs'] : undefined,
    keepPrevious: true,
  });
  const { page, version = '' } = query.data ?? {};
  const host = useMemo(
    (): ReportHost => ({
      Frame,
      ReviewControls,
      loadTranscript: (index) => callRoute('getPageTranscript', { ...input, version, index }),
    }),
    [version],
  );
  return (
    <RunPairContext.Provider value={{ run, against }}>
      <RefetchContext.Provider value={query.refetch}>
        <HostContext.Provider value={host}>
          {page?.kind === 'run' && <RunReport page={page} />}
          {page?.kind === 'compare' && <ComparisonReport page={page} />}
          {!page && (
            <Frame
              title={against ? 'Comparison' : 'Run'}
              subtitle={against ? `${against} → ${run}` : run}
              navigation={null}
            >
              <QueryView query={query}>{() => null}</QueryView>
            </Frame>
          )}
        </HostContext.Provider>
      </RefetchContext.Provider>
    </RunPairContext.Provider>
  );
}

/** `navigation` is null until the report has loaded. */
function Frame({ title, subtitle, navigation, children }: FrameProps) {
  const { run, against } = useContext(RunPairContext);
  const description = (
    <>
      <a href="#/runs">Runs</a> / {subtitle}
    </>
  );
  return (
    <Page
      title={title}
      description={description}
      actions={navigation && !against && <RunActions run={run} />}
    >
      {against && <ComparisonTools run={run} against={against} />}
      <div class="runs-report">
        {navigation}
        {children}
      </div>
    </Page>
  );
}
