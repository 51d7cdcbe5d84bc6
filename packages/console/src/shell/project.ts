import { createContext, use } from 'react';

export interface Project {
  name: string;
  /** The address of one of the project's pages. */
  page(...segments: string[]): string;
  /** The address of one of the project's resources in the API. */
  api(...segments: string[]): string;
  /** These only hide what the server would refuse. */
  mayOperate: boolean;
  mayConfigure: boolean;
  mayAdminister: boolean;
}

export function projectPage(project: string, ...segments: string[]): string {
  return `/projects/${[project, ...segments].map(encodeURIComponent).join('/')}`;
}

export const ProjectContext = createContext<Project | null>(null);

export function useProject(): Project {
  const project = use(ProjectContext);
  if (!project) throw new Error('This component belongs inside a project.');
  return project;
}
