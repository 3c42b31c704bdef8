import { pluralize } from '../eval/data/number-format.ts';
import type { RunPage } from '../eval/report/page-data.ts';
import { Cases } from './cases.tsx';
import { Alert, formatDate, Section, useSegmentedControl } from './components.tsx';
import { Cost } from './cost.tsx';
import { Layout } from './layout.tsx';
import { Matrix } from './matrix.tsx';
import { RoutingMap } from './routing.tsx';
import { Source } from './source.tsx';

export function RunReport({ page }: { page: RunPage }) {
  const { skills, models } = page;
  const formatNames = (names: string[], noun: string): string =>
    names.length === 1 ? names.join() : pluralize(names.length, noun);
  const [labels, ids] = [skills.map(({ label }) => label), models.map(({ id }) => id)];
  const hasRouting = page.routing.some(({ routes }) => routes.length > 0);
  return (
    <Layout
      page={page}
      title={`${formatNames(labels, 'skill')} on ${formatNames(ids, 'model')}`}
      subtitle={`${formatDate(page.startedAt)} · ${pluralize(page.trials, 'trial')} including controls · ${page.id}`}
      sections={{
        results: 'Results',
        instructions: 'Instructions',
        routing: hasRouting && 'Routing',
        cost: 'Cost',
        cases: 'Cases',
        method: 'Method',
      }}
    >
      {page.warnings.map((warning) => (
        <Alert key={warning} label="Warning">
          {warning}
        </Alert>
      ))}
      <Matrix page={page} />
      <SkillSections page={page} hasRouting={hasRouting} />
      <Cases page={page} />
      <Section id="method" title="Method">
        <ul class="card notes">
          <li>
            Intervals are 95% Wilson intervals over cases, since repeats of one case are not independent.
          </li>
          <li>Unmeasured trials and controls are excluded from the rates.</li>
          {page.method.map((line) => (
            <li key={line}>{line}.</li>
          ))}
        </ul>
      </Section>
    </Layout>
  );
}

/**
 * The initial skill is the first one with a violated instruction. The cost section's control does not change the
 * sections above it, whose new height would move that control.
 */
function SkillSections({ page, hasRouting }: { page: RunPage; hasRouting: boolean }) {
  const labels = page.skills.map(({ label }) => label);
  const firstViolation = page.results.find(({ instructions }) => instructions.some(({ broken }) => broken));
  const [skillIndex, skillControl] = useSegmentedControl('Skill', 'skill', labels, firstViolation?.skill);
  const [costIndex, costControl] = useSegmentedControl('Skill', 'costSkill', labels, labels[skillIndex]);
  const skill = page.skills[skillIndex];
  if (!skill) return null;
  const listResults = (index: number) => page.results.filter((result) => result.skill === labels[index]);
  return (
    <>
      <Section id="instructions" title="Instructions" tools={skillControl}>
        <p class="subject">{skill.file}</p>
        <Source sourceRanges={skill.sourceRanges} results={listResults(skillIndex)} />
      </Section>
      {hasRouting && <RoutingMap page={page} />}
      <Section
        id="cost"
        title="Cost and time against score"
        hint="All of the skill’s trials on each model, reused ones included."
        tools={costControl}
      >
        {costControl && <p class="subject">{labels[costIndex]}</p>}
        <Cost page={page} results={listResults(costIndex)} />
      </Section>
    </>
  );
}
