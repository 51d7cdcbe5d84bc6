import { Link } from 'wouter';
import { serverUrl } from '../../api/prefix.ts';
import { useProject } from '../../shell/project.ts';
import { Panel } from '../../ui/layout.tsx';
import { CodeBlock } from '../../ui/text.tsx';

export function FirstPlan() {
  const project = useProject();
  const configuration = [
    'version: 1',
    `project: ${project.name}`,
    'plans:',
    '  - name: orders',
    '    source: { type: file, path: /var/backups/orders/*.dump }',
    '    schedule: "0 5 * * *"',
    '    assert:',
    '      - tables: { min: 1 }',
    '      - backupAge: { max: 26h }',
  ];
  const commands = [
    `export RESTOREPROOF_URL=${serverUrl}`,
    'export RESTOREPROOF_TOKEN=...',
    'restoreproof apply -f restoreproof.yaml',
  ];

  return (
    <Panel title="Nothing is proven yet: add the first plan">
      <ol className="steps">
        <li>
          <p>
            A plan says which backup to restore, how often, and what must hold. Save this as{' '}
            <code>restoreproof.yaml</code>, with the path of your own backups.
          </p>
          <CodeBlock label="An example plan">{configuration.join('\n')}</CodeBlock>
        </li>
        <li>
          <p>Apply it, with an operator or admin token.</p>
          <CodeBlock label="The commands that apply it">{commands.join('\n')}</CodeBlock>
        </li>
        <li>
          <p>
            The plan appears here. Once a <Link href={project.page('workers')}>worker</Link> is online, open
            the plan and choose <strong>Run now</strong>.
          </p>
        </li>
      </ol>
    </Panel>
  );
}
