import {
  type AnyActor,
  type AnyStateMachine,
  createEmptyActor,
  type EmittedFrom,
  type EventFromLogic,
  type StateValue,
} from 'xstate';

export interface Step<State, Effect> {
  /** The very same object when the event changed nothing. */
  state: State;
  effects: Effect[];
}

const actor = createEmptyActor() as AnyActor;
const ignore = () => {};

/**
 * XState's `transition` function builds such a scope, actor and all, at every call: a quarter of a scheduler's time.
 * Its shape is internal to XState, so package.json pins the exact version.
 */
const inertScope = {
  self: actor,
  system: actor.system,
  id: '',
  sessionId: '',
  logger: ignore,
  defer: ignore,
  emit: ignore,
  stopChild: ignore,
};

/** Runs one event through a stored state. Whatever is stored beside `value` and `context` is kept. */
export function advance<
  Machine extends AnyStateMachine,
  State extends { value: StateValue; context: object },
>(machine: Machine, state: State, event: EventFromLogic<Machine>): Step<State, EmittedFrom<Machine>> {
  const before = machine.resolveState({ value: state.value, context: state.context });
  if (before.status === 'done') return { state, effects: [] };

  const effects: EmittedFrom<Machine>[] = [];
  const after = machine.transition(before, event, {
    ...inertScope,
    // XState's types leave out the actions that `emit` makes.
    actionExecutor({ type, params }: { type: string; params: unknown }) {
      if (type === 'xstate.emit') effects.push((params as { event: EmittedFrom<Machine> }).event);
    },
  });

  return {
    state: after === before ? state : { ...state, value: after.value, context: after.context },
    effects,
  };
}
