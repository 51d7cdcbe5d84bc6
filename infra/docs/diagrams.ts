import type { AnyStateMachine, AnyStateNode } from 'xstate';

function leavesOf(node: AnyStateNode): AnyStateNode[] {
  const children = Object.values(node.states);
  return children.length > 0 ? children.flatMap(leavesOf) : [node];
}

function guardName(guard: unknown): string {
  if (typeof guard === 'string') return ` [${guard}]`;
  const { type } = (guard ?? {}) as { type?: string };
  return type ? ` [${type}]` : '';
}

/** The events that lead from one state to another, by `from --> to`. Events that change no state are left out. */
function edgesOf(machine: AnyStateMachine): Map<string, Set<string>> {
  const edges = new Map<string, Set<string>>();

  for (const from of leavesOf(machine.root)) {
    for (let node: AnyStateNode | undefined = from; node; node = node.parent) {
      const transitions = [...[...node.transitions.values()].flat(), ...(node.always ?? [])];
      for (const { eventType, guard, target: [to] = [] } of transitions) {
        if (!to || to === from) continue;
        const edge = `${from.key} --> ${to.key}`;
        edges.set(edge, (edges.get(edge) ?? new Set()).add(`${eventType || 'at once'}${guardName(guard)}`));
      }
    }
  }
  return edges;
}

export function stateDiagram(machine: AnyStateMachine): string {
  const lines = [
    `[*] --> ${machine.config.initial}`,
    ...[...edgesOf(machine)].map(([edge, events]) => `${edge}: ${[...events].join(', ')}`),
  ];
  return ['```mermaid', 'stateDiagram-v2', ...lines.map((line) => `  ${line}`), '```'].join('\n');
}
