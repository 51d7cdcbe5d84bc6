// The Grafana dashboard. Every scheduler reports the same state, hence the `max by`; each counts its own verdicts.

const datasource = { type: 'prometheus', uid: '$datasource' };
const inProject = 'project=~"$project"';

interface Panel {
  title: string;
  description?: string;
  type: 'stat' | 'timeseries' | 'table';
  /** By their legends. */
  queries: Record<string, string>;
  unit?: string;
  /** The colour of any value above zero. */
  colour?: string;
}

const state = (by: string, metric: string, filter = '') =>
  `max by (${by}) (restoreproof_${metric}{${inProject}${filter && `, ${filter}`}})`;

/** It is 0 while a scheduler reports and nothing matches, and shows no data while none reports. */
function count(title: string, colour: string, series: string): Panel {
  return {
    title,
    colour,
    type: 'stat',
    queries: { [title]: `sum(${series}) or 0 * max(restoreproof_events_waiting)` },
  };
}

const plansThatAre = (health: string) => state('project, plan', 'plan_health', `health="${health}"`);

const rows: Panel[][] = [
  [
    count('Failing plans', 'red', plansThatAre('failing')),
    count('Stale plans', 'red', plansThatAre('stale')),
    count('Unproven plans', 'orange', plansThatAre('unproven')),
    count('Proven plans', 'green', plansThatAre('proven')),
    count(
      'Workers that take no checks',
      'orange',
      state('project, worker', 'worker_state', 'state=~"offline|blocked|resyncing"'),
    ),
    count('Failing channels', 'orange', state('project, channel', 'channel_failing')),
  ],
  [
    {
      title: 'Plans that are not proven',
      type: 'table',
      queries: { plans: state('project, plan, health', 'plan_health', 'health!="proven"') },
    },
    {
      title: 'Age of the newest backup that passed',
      description: 'The 20 oldest.',
      type: 'timeseries',
      unit: 's',
      queries: { '{{project}}/{{plan}}': `topk(20, ${state('project, plan', 'plan_backup_age_seconds')})` },
    },
    {
      title: 'Time to fetch and restore',
      description: 'The 20 slowest, by their last pass.',
      type: 'timeseries',
      unit: 's',
      queries: { '{{project}}/{{plan}}': `topk(20, ${state('project, plan', 'plan_restore_seconds')})` },
    },
  ],
  [
    {
      title: 'Verdicts in the past hour',
      type: 'timeseries',
      queries: {
        '{{verdict}}': `sum by (verdict) (increase(restoreproof_verdicts_total{${inProject}}[1h]))`,
      },
    },
    {
      title: 'Checks with no verdict yet',
      type: 'timeseries',
      queries: { '{{status}}': `sum by (status) (${state('project, status', 'checks')})` },
    },
    {
      title: 'Waiting for a worker',
      type: 'timeseries',
      unit: 's',
      queries: {
        'oldest queued check': `max(restoreproof_oldest_queued_check_seconds{${inProject}})`,
        '95th percentile': `histogram_quantile(0.95, sum by (le) (rate(restoreproof_queue_wait_seconds_bucket{${inProject}}[1h])))`,
      },
    },
  ],
  [
    {
      title: 'Slots',
      type: 'timeseries',
      queries: {
        '{{project}}/{{worker}} in use': state('project, worker', 'worker_slots_used'),
        '{{project}}/{{worker}} capacity': state('project, worker', 'worker_capacity'),
      },
    },
    {
      title: 'Messages that have not arrived',
      type: 'timeseries',
      queries: { '{{project}}/{{channel}} {{status}}': state('project, channel, status', 'deliveries') },
    },
    {
      title: "The reporter's backlog",
      type: 'timeseries',
      queries: {
        'events, of all projects': 'max(restoreproof_events_waiting)',
        'envelopes to archive': `sum(${state('project', 'envelopes_unarchived')})`,
      },
    },
  ],
];

function panelOf({ queries, unit = 'short', colour, ...panel }: Panel) {
  const isTable = panel.type === 'table';
  const steps = [
    { color: 'text', value: null },
    { color: colour, value: 1 },
  ];
  return {
    ...panel,
    datasource,
    fieldConfig: {
      defaults: { unit, min: 0, ...(colour && { thresholds: { mode: 'absolute', steps } }) },
      overrides: [],
    },
    targets: Object.entries(queries).map(([legendFormat, expr], position) => ({
      refId: 'ABCD'[position],
      expr,
      legendFormat,
      instant: panel.type !== 'timeseries',
      ...(isTable && { format: 'table' }),
    })),
    ...(isTable && {
      transformations: [{ id: 'organize', options: { excludeByName: { Time: true, Value: true } } }],
    }),
  };
}

const [statHeight, chartHeight] = [4, 8];

const panels = rows.flatMap((row, line) => {
  const w = 24 / row.length;
  const [y, h] = line === 0 ? [0, statHeight] : [statHeight + (line - 1) * chartHeight, chartHeight];
  return row.map((panel, column) => ({
    id: line * 10 + column + 1,
    ...panelOf(panel),
    gridPos: { x: column * w, y, w, h },
  }));
});

export const dashboard = {
  uid: 'restoreproof',
  title: 'Restoreproof',
  schemaVersion: 39,
  time: { from: 'now-7d', to: 'now' },
  refresh: '1m',
  templating: {
    list: [
      { name: 'datasource', label: 'Data source', type: 'datasource', query: 'prometheus' },
      {
        name: 'project',
        label: 'Project',
        type: 'query',
        datasource,
        query: 'label_values(restoreproof_checks, project)',
        refresh: 2,
        multi: true,
        includeAll: true,
        allValue: '.+',
        current: { text: 'All', value: '$__all' },
      },
    ],
  },
  panels,
};
