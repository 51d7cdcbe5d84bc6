/** The path under which the browser sees the console, such as `/restoreproof`. This script is in its `assets`. */
export const prefix = import.meta.env.DEV
  ? ''
  : new URL(import.meta.url).pathname.replace(/\/assets\/[^/]+$/, '');

/** What a command or a worker would take as RESTOREPROOF_URL. */
export const serverUrl = window.location.origin + prefix;
