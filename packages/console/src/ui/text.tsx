/** A message from the server, with the commands that it quotes in backticks set as code. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`]+)`/)
    .map((part, position) => (position % 2 === 1 ? <code key={position}>{part}</code> : part));
}

export function CodeBlock({ label, children }: { label: string; children: string }) {
  return (
    <figure aria-label={label}>
      <pre>{children}</pre>
    </figure>
  );
}
