import { problemSchema } from '@restoreproof/workflows/api';
import { CommandError, exitCodes } from '../exit.ts';

const codesByStatus: Record<number, string> = {
  401: 'unauthenticated',
  403: 'forbidden',
  404: 'not_found',
  409: 'conflict',
};

/** A request that did not succeed. `status` is missing when no answer came from Restoreproof. */
export class ApiError extends CommandError {
  /** Such as `POST /v1/projects/default/apply`. */
  readonly request: string;
  readonly status: number | undefined;

  constructor(message: string, request: string, status?: number) {
    super(message, status !== undefined && status < 500 ? exitCodes.usage : exitCodes.noVerdict);
    this.request = request;
    this.status = status;
  }

  override toJSON(): object {
    const code = this.isPassing ? 'unavailable' : codesByStatus[this.status ?? 0];
    return { ...super.toJSON(), ...(code && { code }), status: this.status };
  }

  /** Whether the same request may succeed later. */
  get isPassing(): boolean {
    return this.status === undefined || this.status >= 500;
  }
}

export function unreachable(server: string, request: string, error: Error): ApiError {
  const cause = (error.cause ?? error) as NodeJS.ErrnoException;
  const words = error.name === 'TimeoutError' ? 'it did not answer in time' : cause.message || cause.code;
  const remedy = /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(server).hostname)
    ? 'Start one with "restoreproof up", or set RESTOREPROOF_URL.'
    : 'See that the scheduler runs and is ready, and that RESTOREPROOF_URL is right.';
  return new ApiError(`Cannot reach the server at ${server} (${words?.trim()}). ${remedy}`, request);
}

/** An answer that is no result: the server's own problem, or whatever stands in front of it. */
export function refusal(server: string, request: string, response: Response, body?: unknown): ApiError {
  const { data: problem } = problemSchema.safeParse(body);
  if (problem) return new ApiError(problem.detail, request, response.status);

  const location = response.headers.get('location');
  const answer = `HTTP ${response.status}${location ? `, a redirect to ${location}` : ''}`;
  return new ApiError(
    `The answer from ${server} (${answer}) is not Restoreproof's. Check RESTOREPROOF_URL, and any proxy on the way.`,
    request,
  );
}
