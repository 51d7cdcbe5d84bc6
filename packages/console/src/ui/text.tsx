import { Moment } from './time.tsx';

/** A time that stands as a word of its own, and so is no part of a backup's name. */
const timeInText = /(?<=\s)(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)(?=[.,;)]?(?:\s|$))/;

/** A message from the server, with the commands that it quotes in backticks set as code, and its times made local. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`]+)`/)
    .map((part, position) =>
      position % 2 === 1 ? <code key={position}>{part}</code> : <Words key={position} text={part} />,
    );
}

function Words({ text }: { text: string }) {
  const isTime = (part: string, position: number) => position % 2 === 1 && !Number.isNaN(Date.parse(part));
  return text
    .split(timeInText)
    .map((part, position) => (isTime(part, position) ? <Moment key={position} at={part} /> : part));
}

export function CodeBlock({ label, children }: { label: string; children: string }) {
  return (
    <figure aria-label={label}>
      <pre>{children}</pre>
    </figure>
  );
}
