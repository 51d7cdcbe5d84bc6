export interface LogLine {
  time?: string;
  level?: string;
  message: string;
  /** The other fields, as `name=value`. */
  fields?: string;
}

/** Takes one of the executor's JSON lines apart. Any other line is its own message. */
export function readLogLine(line: string): LogLine {
  try {
    // Every line names the same service.
    const { time, level, msg, service: _, ...rest } = JSON.parse(line);
    if (typeof msg !== 'string') return { message: line };
    const fields = Object.entries(rest).map(
      ([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
    );
    return {
      time: new Date(time).toISOString(),
      level: String(level),
      message: msg,
      fields: fields.join(' '),
    };
  } catch {
    return { message: line };
  }
}
