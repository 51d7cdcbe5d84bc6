import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { isOutage } from '../api/client.ts';
import { Prose } from './text.tsx';

interface Props<Answer> {
  query: UseQueryResult<Answer>;
  children(answer: Answer): ReactNode;
}

/** Through an outage the last answer stays, under the notice that it is old. A refusal replaces it. */
export function Loaded<Answer>({ query: { data, error }, children }: Props<Answer>) {
  if (error && (data === undefined || !isOutage(error))) return <Failure error={error} />;
  if (data === undefined) return <p className="loading">Loading…</p>;
  return children(data);
}

export function Failure({ error }: { error: Error | null }) {
  if (!error) return null;
  return (
    <p role="alert" className="failure">
      <CircleAlert />
      <span>
        <Prose text={error.message} />
      </span>
    </p>
  );
}
