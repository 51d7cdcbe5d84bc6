import type { Health, PlanListItem, PlanPage, PlanView } from '@restoreproof/workflows/api';
import { describeLostTable } from '@restoreproof/workflows/table-loss';
import { Link } from 'wouter';
import { withQuery } from '../../api/client.ts';
import { useLive } from '../../api/hooks.ts';
import { useProject } from '../../shell/project.ts';
import { Pager, SearchBox, useCursor, useFilter } from '../../ui/filters.tsx';
import { formatCount, locationOf } from '../../ui/format.ts';
import { labelTags } from '../../ui/labels.tsx';
import { Empty, PageHeading } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Banner, checkLooks, healthLooks, Status } from '../../ui/status.tsx';
import { Table } from '../../ui/table.tsx';
import { Prose } from '../../ui/text.tsx';
import { Age } from '../../ui/time.tsx';
import { LastProof, NextRun, VerdictStrip } from '../plan/plan-facts.tsx';
import { FirstPlan } from './first-plan.tsx';
import { headlineOf } from './headline.ts';

export function OverviewPage() {
  const project = useProject();
  const [search, setSearch] = useFilter('search');
  const [health, setHealth] = useFilter('health');
  const plans = useLive<PlanPage>(withQuery(project.api('plans'), { search, health, cursor: useCursor() }));

  return (
    <>
      <PageHeading title="Could we restore today?" />
      <Loaded query={plans}>
        {({ items, totals, nextCursor }) => {
          if (Object.values(totals).every((count) => count === 0)) return <FirstPlan />;
          const headline = headlineOf(totals);
          return (
            <>
              <Banner {...healthLooks[headline.health]} label={headline.answer}>
                <p>{headline.detail}</p>
              </Banner>
              <div className="panel">
                <div className="panel-heading">
                  <HealthFilter totals={totals} chosen={health} onChange={setHealth} />
                  <SearchBox label="Search plans" value={search} onChange={setSearch} />
                </div>
                {items.length > 0 && <PlanTable plans={items} />}
                {items.length === 0 && <Empty>No plan matches.</Empty>}
                <Pager nextCursor={nextCursor} />
              </div>
            </>
          );
        }}
      </Loaded>
    </>
  );
}

interface FilterProps {
  totals: Record<Health, number>;
  chosen: string;
  onChange(health: string): void;
}

function HealthFilter({ totals, chosen, onChange }: FilterProps) {
  const all = Object.values(totals).reduce((sum, count) => sum + count);
  const options = [
    { health: '', label: 'All', count: all },
    ...Object.entries(healthLooks).map(([health, { label }]) => ({
      health,
      label,
      count: totals[health as Health],
    })),
  ];
  return (
    <fieldset className="segments" aria-label="Filter by health">
      {options.map(({ health, label, count }) => (
        <button key={health} type="button" aria-pressed={health === chosen} onClick={() => onChange(health)}>
          {label} <span className="muted">{formatCount(count)}</span>
        </button>
      ))}
    </fieldset>
  );
}

function PlanTable({ plans }: { plans: PlanListItem[] }) {
  return (
    <Table
      label="Plans"
      rows={plans}
      keyOf={(plan) => plan.name}
      columns={[
        { title: 'Health', cell: (plan) => <Status {...healthLooks[plan.health]} /> },
        { title: 'Plan', kind: 'wide', cell: (plan) => <PlanName plan={plan} /> },
        { title: 'Last proof', cell: (plan) => <LastProof plan={plan} /> },
        {
          title: 'Backup age',
          cell: (plan) => plan.newestPassedBackupAt && <Age since={plan.newestPassedBackupAt} />,
        },
        { title: 'Next run', cell: (plan) => <NextOrCurrentRun plan={plan} /> },
        { title: 'Recent verdicts', cell: (plan) => <VerdictStrip recent={plan.recent} /> },
      ]}
    />
  );
}

function NextOrCurrentRun({ plan }: { plan: PlanListItem }) {
  const project = useProject();
  const { unfinishedCheck: check } = plan;
  if (!check) return <NextRun plan={plan} />;
  return (
    <Link className="plain" href={project.page('checks', check.id)}>
      <Status {...checkLooks[check.status]} />
    </Link>
  );
}

/** What is wrong, or else what the plan is. */
function noteOn({ health, reason, lostTables, lastPass, definition }: PlanView): string {
  if (reason) return reason.message;
  if (lostTables[0]) return `Warning: ${describeLostTable(lostTables[0])}.`;
  if (health === 'stale')
    return lastPass ? 'The newest backup that passed is too old.' : 'No check passed in time.';
  return definition.description ?? locationOf(definition.source);
}

function PlanName({ plan }: { plan: PlanView }) {
  const project = useProject();
  const { name } = plan;
  const note = noteOn(plan);
  return (
    <>
      <Link className="name" href={project.page('plans', name)}>
        {name}
      </Link>{' '}
      {labelTags(plan.definition)}
      <p className="note" title={note}>
        <Prose text={note} />
      </p>
    </>
  );
}
