import {
  type AnyStateMachine,
  type EmittedFrom,
  type EventFromLogic,
  type StateValue,
  transition,
} from 'xstate';

export interface Step<State, Effect> {
  /** The very same object when the event changed nothing. */
  state: State;
  effects: Effect[];
}

/** Runs one event through a stored state. Whatever is stored beside `value` and `context` is kept. */
export function advance<
  Machine extends AnyStateMachine,
  State extends { value: StateValue; context: object },
>(machine: Machine, state: State, event: EventFromLogic<Machine>): Step<State, EmittedFrom<Machine>> {
  const before = machine.resolveState({ value: state.value, context: state.context });
  if (before.status === 'done') return { state, effects: [] };

  const [after, actions] = transition<AnyStateMachine>(machine, before, event);
  // XState's types leave out the actions that `emit` makes.
  const effects = (actions as { type: string; params: unknown }[])
    .filter((action) => action.type === 'xstate.emit')
    .map((action) => (action.params as { event: EmittedFrom<Machine> }).event);

  return {
    state: after === before ? state : { ...state, value: after.value, context: after.context },
    effects,
  };
}
