import { useMemo, useRef } from 'preact/hooks';
import type { SkillOutline } from '../../../api/skill-outline.ts';
import { createHref, readLocation, updateParams, useLocation, useParam } from '../../location.ts';
import { CasesPanel } from '../cases/panel.tsx';
import { callRoute, useQuery } from '../client.ts';
import { LinkButton, Tabs } from '../controls.tsx';
import { saveDrafts, useDocument } from '../editor/use-document.ts';
import { isJobActive, useJobs } from '../jobs.ts';
import { Page, QueryView } from '../page.tsx';
import { RunPanel } from '../run-panel/panel.tsx';
import { RateTable } from './rate-table.tsx';
import { ResultsPane } from './results-pane.tsx';
import { SourcePane } from './source-pane.tsx';
import { TunePane } from './tune-pane.tsx';
import { createVerdictRows } from './verdict-rows.ts';
import './skill.css';

const TABS = [
  { id: 'results', label: 'Results' },
  { id: 'cases', label: 'Cases' },
  { id: 'tune', label: 'Tune' },
];

export function View() {
  const { path = '' } = useLocation().params;
  const query = useQuery('readSkillOutline', { path }, { kinds: ['skills'] });
  // The page stays if its skill is deleted, so that the unsaved text remains visible.
  const lastSkill = useRef<{ path: string; skill: SkillOutline }>(undefined);
  if (query.data) lastSkill.current = { path, skill: query.data };
  const pageQuery =
    lastSkill.current?.path === path ? { ...query, data: lastSkill.current.skill, error: undefined } : query;
  return <QueryView query={pageQuery}>{(skill) => <SkillPage key={skill.path} skill={skill} />}</QueryView>;
}

function SkillPage({ skill }: { skill: SkillOutline }) {
  const { name, path } = skill;
  const [tab, setTab] = useParam('tab', 'results');
  const document = useDocument(path);
  const { text, isLoaded } = document;
  // A run in progress replaces the previous results only when it ends.
  const startedBefore = useJobs().find(
    (job) => job.kind === 'runEval' && isJobActive(job) && (job.input as { target: string }).target === path,
  )?.startedAt;
  const verdictQuery = useQuery(
    'readSkillVerdicts',
    { path, startedBefore },
    { keepPrevious: true, kinds: startedBefore ? [] : undefined },
  );
  const verdicts = verdictQuery.data;
  const rows = useMemo(
    () => (verdicts && isLoaded ? createVerdictRows(verdicts, text) : []),
    [verdicts, isLoaded, text],
  );
  const models = verdicts?.models.map(({ id }) => id) ?? [];
  const saveDocuments = () => saveSkillDocuments(skill);
  const actions = (
    <>
      <LinkButton small href={createHref('playground', { skill: name })}>
        Try a prompt
      </LinkButton>
      <LinkButton small href={createHref('runs', { history: name })}>
        History
      </LinkButton>
    </>
  );
  return (
    <Page fill title={name} actions={actions}>
      {verdicts && isLoaded && models.length > 0 && <RateTable verdicts={verdicts} text={text} />}
      <RunPanel skill={skill} saveDocuments={saveDocuments} />
      <div class="skill-panes">
        <SourcePane {...{ skill, document, rows, models }} />
        <div class="card skill-side">
          <Tabs label="Skill tools" tabs={TABS} selectedId={tab} onSelect={setTab}>
            {tab === 'results' && (
              <QueryView query={verdictQuery}>
                {(data) => <ResultsPane {...{ path, text, rows }} verdicts={data} />}
              </QueryView>
            )}
            {tab === 'cases' && <CasesPanel skill={skill} models={models} />}
            {tab === 'tune' && <TunePane {...{ skill, document, saveDocuments }} />}
          </Tabs>
        </div>
      </div>
    </Page>
  );
}

/** Saves the skill's files and suites. If one cannot be saved, shows it, since its editor has the reason. */
async function saveSkillDocuments({ path, directory, files }: SkillOutline): Promise<boolean> {
  const { paths } = await callRoute('listSkillSuites', { target: path });
  // An invalid suite on disk may belong to no skill, although its draft does.
  const suitePaths = paths.concat(readLocation().params.suite ?? []);
  const failedPath = await saveDrafts([...new Set([path, ...files, ...suitePaths])]);
  if (!failedPath) return true;
  if (suitePaths.includes(failedPath)) updateParams({ tab: 'cases', suite: failedPath });
  else updateParams({ file: failedPath === path ? undefined : failedPath.slice(directory.length + 1) });
  return false;
}
