import { styleText } from 'node:util';

const styles = { good: 'green', bad: 'red', warning: 'yellow', faint: 'dim', strong: 'bold' } as const;

export type Tone = keyof typeof styles;

/** One line, or a part of one. Colour is kept apart from the words, so that words can never carry any. */
export type Text = string | { text: string; tone: Tone } | Text[];

export function toned(tone: Tone, text: string): Text {
  return { text, tone };
}

/** What moves a cursor, starts an escape sequence, breaks a line or reverses the direction of writing. */
const controls = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const shortEscapes: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Spells out control characters, as JSON does. A table's name comes from a backup, which anyone may have made. */
export function harmless(text: string): string {
  return text.replace(
    controls,
    (control) => shortEscapes[control] ?? `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Without a stream, or for one that is no terminal, there is no colour. */
export function render(text: Text, stream?: NodeJS.WriteStream): string {
  if (typeof text === 'string') return harmless(text);
  if (Array.isArray(text)) return text.map((part) => render(part, stream)).join('');
  return stream ? styleText(styles[text.tone], harmless(text.text), { stream }) : harmless(text.text);
}
