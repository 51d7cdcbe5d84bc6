/** Goes with every change that is made with the console's cookie, to show that the console's own page asks. */
export const consoleHeader = 'restoreproof-console';

/** The path under which the browser sees the console, which a proxy may have taken off. */
export const prefixHeader = 'restoreproof-prefix';
