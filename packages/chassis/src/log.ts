import pino, { type Logger } from 'pino';

export type { Logger };

/** JSON lines on stderr. `onLine` sees each too, for a service that can be asked for its log. */
export function createLog(service: string, level: string, onLine?: (line: string) => void): Logger {
  const write = (line: string) => {
    process.stderr.write(line);
    onLine?.(line.trimEnd());
  };

  return pino(
    {
      level,
      base: { service },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Redis errors carry the failed command with its arguments, which can hold passwords and evidence.
      serializers: { err: (error: Error) => ({ message: error.message, stack: error.stack }) },
    },
    { write },
  );
}
