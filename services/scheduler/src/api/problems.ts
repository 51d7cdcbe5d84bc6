import { STATUS_CODES } from 'node:http';
import { StorageUnavailableError } from '@restoreproof/service-kit/state';
import type { ProblemDetails } from '@restoreproof/workflows/api';
import { NewerDataError } from '@restoreproof/workflows/schemas';
import { formatSize } from '@restoreproof/workflows/units';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '../engine/refusal.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    takesIdempotencyKey?: boolean;
  }
}

const statusOf: Record<Refusal['kind'], number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'rate-limited': 429,
  unavailable: 503,
};

export const issuesShown = 20;

type Problem = Pick<ProblemDetails, 'status' | 'detail' | 'errors'>;

function problemOf(error: FastifyError, request: FastifyRequest): Problem {
  if (error instanceof Refusal) return { status: statusOf[error.kind], detail: error.message };
  if (error instanceof NewerDataError) return { status: 503, detail: error.message };
  if (error instanceof StorageUnavailableError) {
    const remedy = request.routeOptions.config.takesIdempotencyKey
      ? 'Try again shortly; an Idempotency-Key makes that safe.'
      : 'Try again shortly.';
    return { status: 503, detail: `${error.message} ${remedy}` };
  }

  if (error.validation) {
    const errors = error.validation
      .slice(0, issuesShown)
      .map(({ instancePath, message = 'Invalid' }) => ({ pointer: `#${instancePath}`, detail: message }));
    const causes = errors.map(
      ({ pointer, detail }) => `${pointer.slice(2) || error.validationContext}: ${detail}`,
    );
    return { status: 400, detail: `The request is not valid. ${causes.join('; ')}.`, errors };
  }

  if (error.statusCode === 413) {
    return {
      status: 413,
      detail: `The body is larger than ${formatSize(request.routeOptions.bodyLimit)}, the limit.`,
    };
  }
  if (error.statusCode === 415)
    return { status: 415, detail: 'Send JSON, with "Content-Type: application/json".' };
  if (error.statusCode && error.statusCode < 500) return { status: error.statusCode, detail: error.message };

  request.log.error({ err: error }, 'a request failed');
  return {
    status: 500,
    detail: `An unexpected error. The scheduler's log has it under request ${request.id}.`,
  };
}

export function answerWithProblem(error: FastifyError, request: FastifyRequest, reply: FastifyReply): void {
  const problem = problemOf(error, request);
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  if (problem.status === 429 || problem.status === 503) reply.header('retry-after', '1');

  const body: ProblemDetails = {
    type: 'about:blank',
    title: STATUS_CODES[problem.status] ?? 'Error',
    ...problem,
  };
  reply.status(problem.status).type('application/problem+json').send(JSON.stringify(body));
}
