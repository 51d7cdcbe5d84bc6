import { styleText } from 'node:util';
import { harmless } from '@restoreproof/workflows/safe-text';

const styles = { good: 'green', bad: 'red', warning: 'yellow', faint: 'dim', strong: 'bold' } as const;

export type Tone = keyof typeof styles;

/** One line, or a part of one. Colour is kept apart from the words, so that words can never carry any. */
export type Text = string | { text: string; tone: Tone } | Text[];

export function toned(tone: Tone, text: string): Text {
  return { text, tone };
}

/** Without a stream, or for one that is no terminal, there is no colour. */
export function render(text: Text, stream?: NodeJS.WriteStream): string {
  if (typeof text === 'string') return harmless(text);
  if (Array.isArray(text)) return text.map((part) => render(part, stream)).join('');
  return stream ? styleText(styles[text.tone], harmless(text.text), { stream }) : harmless(text.text);
}
