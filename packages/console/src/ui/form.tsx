import { type ComponentProps, type ReactNode, type SubmitEvent, useId } from 'react';
import { useChange } from '../api/hooks.ts';
import { Failure } from './loaded.tsx';

interface FormProps {
  verb: string;
  look?: 'primary' | 'danger';
  submit(values: Record<string, string>): Promise<unknown>;
  children: ReactNode;
}

/** Keeps what was typed when the server refuses it. */
export function Form({ verb, look = 'primary', submit, children }: FormProps) {
  const { mutate, isPending, error } = useChange(submit);

  function onSubmit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const entries = [...new FormData(event.currentTarget)].map(([name, value]) => [
      name,
      String(value).trim(),
    ]);
    if (!isPending) mutate(Object.fromEntries(entries));
  }

  return (
    <form onSubmit={onSubmit}>
      {children}
      <Failure error={error} />
      <button type="submit" className={look} aria-disabled={isPending}>
        {verb}
      </button>
    </form>
  );
}

interface Labelled {
  label: string;
  hint?: string;
}

export function Field({ label, hint, ...input }: Labelled & ComponentProps<'input'>) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        aria-describedby={hint && `${id}-hint`}
        autoComplete="off"
        spellCheck={false}
        {...input}
      />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function SelectField({ label, hint, ...select }: Labelled & ComponentProps<'select'>) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} aria-describedby={hint && `${id}-hint`} {...select} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}
