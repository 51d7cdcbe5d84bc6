import type { Reason } from '@restoreproof/workflows/schemas';
import { Prose } from './text.tsx';

export function ReasonAndRemedy({ reason }: { reason: Reason }) {
  return (
    <>
      <p className="message">
        <Prose text={reason.message} /> <code className="muted">{reason.code}</code>
      </p>
      <p className="message">
        <strong>What to do: </strong>
        <Prose text={reason.remedy} />
      </p>
    </>
  );
}
