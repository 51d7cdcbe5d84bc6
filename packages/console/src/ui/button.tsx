import { type ComponentProps, type MouseEvent, useSyncExternalStore } from 'react';

/** The usual limit for a double click. A tap, or a hand that slips, makes two single clicks within it. */
const settleMs = 500;

const settling = new EventTarget();
let timer: number | undefined;

function onSettling(listener: () => void) {
  settling.addEventListener('change', listener);
  return () => settling.removeEventListener('change', listener);
}

function settle(): void {
  timer = window.setTimeout(() => {
    timer = undefined;
    settling.dispatchEvent(new Event('change'));
  }, settleMs);
  settling.dispatchEvent(new Event('change'));
}

interface Props extends ComponentProps<'button'> {
  isBusy?: boolean;
}

/**
 * A button that changes something, or leads to a change. After a click, all such buttons ignore the pointer for a
 * moment, since a double click's second half lands on whatever has taken the first one's place.
 */
export function Button({ isBusy = false, onClick, type = 'button', ...rest }: Props) {
  const isSettling = useSyncExternalStore(onSettling, () => timer !== undefined);

  function click(event: MouseEvent<HTMLButtonElement>) {
    // `detail` counts a pointer's clicks in a row, and is zero for the keyboard.
    const isPointer = event.detail > 0;
    if (isBusy || event.detail > 1 || (isPointer && isSettling)) return event.preventDefault();
    if (isPointer) settle();
    onClick?.(event);
  }

  return (
    <button
      {...rest}
      type={type}
      // A disabled button would lose the keyboard's focus.
      aria-disabled={isBusy || isSettling}
      aria-busy={isBusy}
      onClick={click}
      // A held Enter would click again and again.
      onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
    />
  );
}
