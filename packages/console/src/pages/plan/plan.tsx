import type { CheckListItem, Page, PlanView } from '@restoreproof/workflows/api';
import { Link } from 'wouter';
import { stringify } from 'yaml';
import { post, withQuery } from '../../api/client.ts';
import { useLive } from '../../api/hooks.ts';
import { useProject } from '../../shell/project.ts';
import { Action } from '../../ui/action.tsx';
import { locationOf } from '../../ui/format.ts';
import { Figures, PageHeading, Panel } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { ReasonAndRemedy } from '../../ui/reason.tsx';
import { Banner, healthLooks, Status } from '../../ui/status.tsx';
import { CodeBlock } from '../../ui/text.tsx';
import { Age, Ago, Due } from '../../ui/time.tsx';
import { SilencePlan, Silences } from '../channels/silences.tsx';
import { RunCheck } from '../check/run-check.tsx';
import { CheckList } from '../checks.tsx';
import { Chart } from './chart.tsx';
import { LastProof, NextRun } from './plan-facts.tsx';
import { seriesOf } from './series.ts';

const checksCharted = 100;

export function PlanPage({ name }: { name: string }) {
  const project = useProject();
  const query = useLive<PlanView>(project.api('plans', name));

  return (
    <Loaded query={query}>
      {(plan) => (
        <>
          <PageHeading
            title={plan.name}
            status={<Status {...healthLooks[plan.health]} />}
            actions={project.mayOperate && <PlanActions plan={plan} />}
          >
            {plan.definition.description ?? locationOf(plan.definition.source)}
          </PageHeading>
          <Trouble plan={plan} />
          <Figures
            figures={{
              [`${healthLooks[plan.health].label} for`]: <Age since={plan.healthSince} />,
              'Last proof': <LastProof plan={plan} />,
              'Backup age': plan.newestPassedBackupAt && <Age since={plan.newestPassedBackupAt} />,
              ...staleness(plan),
              'Next run': <NextRun plan={plan} />,
            }}
          />
          <Silences plan={plan.name} />
          <Charts plan={plan} />
          <CheckList title="History" plan={plan.name} pageSize={10} />
          <Panel
            title="Definition"
            aside={
              <span>
                Owner {plan.owner}, changed <Ago at={plan.updatedAt} />
              </span>
            }
          >
            <CodeBlock label="The plan as YAML">{stringify(plan.definition)}</CodeBlock>
          </Panel>
        </>
      )}
    </Loaded>
  );
}

function staleness({ health, staleAt }: PlanView) {
  if (health === 'stale') return {};
  if (!staleAt) return { 'Goes stale': 'Never' };
  return Date.parse(staleAt) > Date.now()
    ? { 'Goes stale': <Due at={staleAt} /> }
    : { 'Went stale': <Ago at={staleAt} /> };
}

function PlanActions({ plan }: { plan: PlanView }) {
  const project = useProject();
  const toggle = plan.paused ? 'resume' : 'pause';
  return (
    <>
      {(plan.definition.schedule || plan.paused) && (
        <Action run={() => post(project.api('plans', plan.name, toggle))}>
          {plan.paused ? 'Resume' : 'Pause'}
        </Action>
      )}
      <SilencePlan plan={plan.name} />
      <RunCheck request={{ plan: plan.name }}>Run now</RunCheck>
    </>
  );
}

function Trouble({ plan }: { plan: PlanView }) {
  const project = useProject();
  const { health, reason, recent } = plan;
  const check = health === 'failing' ? recent.find(({ verdict }) => verdict === 'failed') : recent[0];
  const explanation = reason && (
    <>
      <ReasonAndRemedy reason={reason} />
      {check && (
        <p>
          <Link href={project.page('checks', check.checkId)}>Open the check</Link>
        </p>
      )}
    </>
  );

  if (health === 'failing') {
    return (
      <Banner {...healthLooks.failing} label="A backup failed its check">
        {explanation}
      </Banner>
    );
  }
  if (health === 'stale') {
    return (
      <Banner {...healthLooks.stale} label="No recent backup has been proven">
        {explanation ?? <p>See that new backups reach the source, and that checks run and find a worker.</p>}
      </Banner>
    );
  }
  if (!reason) return null;
  return (
    <Banner {...healthLooks.unproven} label="The last check said nothing about the backup">
      {explanation}
    </Banner>
  );
}

function Charts({ plan }: { plan: PlanView }) {
  const project = useProject();
  const path = withQuery(project.api('checks'), { plan: plan.name, limit: checksCharted });
  const { data } = useLive<Page<CheckListItem>>(path);
  const charted = seriesOf(plan, data?.items ?? []).filter(({ points }) => points.length > 0);
  if (charted.length === 0) return null;

  return (
    <div className="charts">
      {charted.map((series) => (
        <Chart key={series.title} {...series} />
      ))}
    </div>
  );
}
