/** Goes with every change that is made with the console's cookie, to show that the console's own page asks. */
export const consoleHeader = 'restoreproof-console';
