// What an address says when its project is not one that the caller can see.
import type { Caller } from '@restoreproof/workflows/api';
import { TriangleAlert } from 'lucide-react';
import { Link } from 'wouter';
import { useLiveList } from '../api/hooks.ts';
import { PageHeading } from '../ui/layout.tsx';
import { Banner } from '../ui/status.tsx';
import { projectPage, useProject } from './project.ts';

const projectsShown = 20;

export function ProjectOutOfReach({ wanted, caller }: { wanted: string; caller: Caller }) {
  const project = useProject();
  const [cause, remedy] = caller.roles
    ? ['None of your groups has a role in it', 'ask an admin for one']
    : [`This token reaches only project ${project.name}`, `sign out and use a token of ${wanted}`];
  return (
    <>
      <PageHeading title={`You cannot see project ${wanted}`} />
      <p role="alert">
        {cause}. <Link href={project.page()}>Go to project {project.name}</Link>, or {remedy}.
      </p>
    </>
  );
}

/** The page stays below it, since a project begins with its first plan, worker or token. */
export function UnknownProjectNotice() {
  const project = useProject();
  const { data: projects } = useLiveList<{ name: string }>('/v1/projects');
  if (!projects || projects.some(({ name }) => name === project.name)) return null;

  return (
    <Banner label={`There is no project named ${project.name}`} tone="warning" Icon={TriangleAlert}>
      <p>Check the address. If the project is meant to be new, its first plan, worker or token creates it.</p>
      <p className="actions">
        This server has:
        {projects.slice(0, projectsShown).map(({ name }) => (
          <Link key={name} href={projectPage(name)}>
            {name}
          </Link>
        ))}
        {projects.length > projectsShown && 'and more, in the list at the top.'}
      </p>
    </Banner>
  );
}
