// Whether the reporter can read the variables that a channel names.
import { z } from 'zod';
import type { Channel } from './channel.ts';
import { nameSchema } from './names.ts';

/** Names only, never values. */
export const channelVariablesSchema = z.object({
  /** A variable or a prefix that ends in a star, for one project or for all. */
  grants: z.array(z.object({ project: nameSchema.optional(), what: z.string() })),
  /** Those of the granted variables that have a value. */
  set: z.array(z.string()),
});

export type ChannelVariables = z.infer<typeof channelVariablesSchema>;

export function isGranted(name: string, grants: ChannelVariables['grants']): boolean {
  return grants.some(({ what }) => (what.endsWith('*') ? name.startsWith(what.slice(0, -1)) : name === what));
}

export function variableProblem({ grants, set }: ChannelVariables, project: string, name: string) {
  const own = grants.filter((grant) => (grant.project ?? project) === project);
  if (!isGranted(name, own)) {
    return `Project ${project} may not read the variable ${name}. Add ${project}=${name} to the reporter's RESTOREPROOF_CHANNEL_ENV.`;
  }
  return set.includes(name) ? undefined : `The variable ${name} is not set in the reporter's environment.`;
}

/** The variables, or the files, that a channel reads its secrets from. */
export function secretNamesOf(channel: Channel, kind: 'env' | 'file'): string[] {
  const values: unknown[] = Object.values(channel);
  return values.flatMap((value) => (value as Record<string, string> | undefined)?.[kind] ?? []);
}

/** `variables` is missing until a reporter has started. */
export function channelWarnings(channel: Channel, project: string, variables?: ChannelVariables): string[] {
  return secretNamesOf(channel, 'env').flatMap((name) => {
    const problem = variables
      ? variableProblem(variables, project, name)
      : `No reporter has started yet to read the variable ${name}.`;
    return problem ? `Channel ${channel.name} cannot send anything. ${problem}` : [];
  });
}
