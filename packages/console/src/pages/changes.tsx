import { type ChangeView, describeFieldChange, type Page } from '@restoreproof/workflows/api';
import { withQuery } from '../api/client.ts';
import { useLive } from '../api/hooks.ts';
import { useProject } from '../shell/project.ts';
import { Pager, useCursor } from '../ui/filters.tsx';
import { Empty, PageHeading } from '../ui/layout.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Table } from '../ui/table.tsx';
import { Prose } from '../ui/text.tsx';
import { Moment } from '../ui/time.tsx';

export function ChangesPage() {
  const project = useProject();
  const query = useLive<Page<ChangeView>>(withQuery(project.api('changes'), { cursor: useCursor() }));

  return (
    <>
      <PageHeading title="Changes">
        Who changed what, from the console, the command line or the API.
      </PageHeading>
      <Loaded query={query}>
        {({ items, nextCursor }) => (
          <div className="panel">
            {items.length === 0 ? (
              <Empty>Nothing has been changed yet.</Empty>
            ) : (
              <Table
                label="Changes"
                rows={items}
                keyOf={({ id }) => id}
                columns={[
                  { title: 'When', cell: ({ at }) => <Moment at={at} /> },
                  { title: 'Who', cell: ({ by }) => by },
                  { title: 'Action', cell: ({ action }) => <span className="mono">{action}</span> },
                  { title: 'Subject', kind: 'wide', cell: ({ subject }) => <Prose text={subject} /> },
                  { title: 'Before and after', kind: 'text', cell: fieldsOf },
                ]}
              />
            )}
            <Pager nextCursor={nextCursor} />
          </div>
        )}
      </Loaded>
    </>
  );
}

function fieldsOf({ action, fields }: ChangeView) {
  if (!action.endsWith('.update')) return null;
  return fields?.map((change) => (
    <div key={change.field} className="mono">
      {describeFieldChange(change)}
    </div>
  ));
}
