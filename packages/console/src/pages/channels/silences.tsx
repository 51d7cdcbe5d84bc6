import { coversPlan, type Silence, type SilenceRequest, shortList } from '@restoreproof/workflows/api';
import { post, request } from '../../api/client.ts';
import { useLiveList } from '../../api/hooks.ts';
import { useProject } from '../../shell/project.ts';
import { Action } from '../../ui/action.tsx';
import { DialogButton } from '../../ui/dialog.tsx';
import { Field, Form, SelectField } from '../../ui/form.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Table } from '../../ui/table.tsx';
import { Due } from '../../ui/time.tsx';

/** The silences that hold back some or all of one plan's alarms, or else all of the project's. */
export function Silences({ plan, fleet }: { plan?: string; fleet?: string | undefined }) {
  const project = useProject();
  const { data = [] } = useLiveList<Silence>(project.api('silences'));
  const silences = plan
    ? data.filter((silence) => coversPlan(silence, plan) || coversPlan(silence, fleet ?? plan))
    : data;
  if (silences.length === 0) return null;

  const end = (id: string) => request(project.api('silences', id), { method: 'DELETE' });
  return (
    <Panel title="Silences" aside="Alarms and reminders are held back">
      <Table
        label="Silences"
        rows={silences}
        keyOf={({ id }) => id}
        columns={[
          { title: 'Applies to', cell: scopeOf },
          { title: 'Comment', kind: 'wide', cell: ({ comment }) => comment },
          { title: 'By', cell: ({ by }) => by },
          { title: 'Ends', cell: ({ endsAt }) => <Due at={endsAt} /> },
          project.mayOperate && {
            title: 'Actions',
            kind: 'buttons',
            cell: ({ id }) => <Action run={() => end(id)}>End now</Action>,
          },
        ]}
      />
    </Panel>
  );
}

function scopeOf({ plan, plans, worker, channel }: Silence): string {
  const one = plan ? `Plan ${plan}` : 'Every plan';
  const parts = [
    plans ? `Plans ${shortList(plans)}` : one,
    worker && `because of worker ${worker}`,
    channel && `on ${channel}`,
  ];
  return parts.filter(Boolean).join(', ');
}

const durations = {
  '1h': '1 hour',
  '4h': '4 hours',
  '12h': '12 hours',
  '1d': '1 day',
  '3d': '3 days',
  '7d': '1 week',
};

export function SilencePlan({ plan }: { plan: string }) {
  const project = useProject();

  function silence({ duration, comment }: Record<string, string>) {
    const body: SilenceRequest = { plan, duration, comment: comment || undefined };
    return post(project.api('silences'), body);
  }

  return (
    <DialogButton label="Silence" title={`Silence ${plan}`}>
      {(close) => (
        <Form verb="Silence the plan" submit={(values) => silence(values).then(close)}>
          <p>Its checks go on, and its health stays on show. Only its alarms and reminders are held back.</p>
          <SelectField label="Duration" name="duration" defaultValue="4h">
            {Object.entries(durations).map(([duration, label]) => (
              <option key={duration} value={duration}>
                {label}
              </option>
            ))}
          </SelectField>
          <Field label="Comment" name="comment" maxLength={500} hint="Optional. Tells the next person why." />
        </Form>
      )}
    </DialogButton>
  );
}
