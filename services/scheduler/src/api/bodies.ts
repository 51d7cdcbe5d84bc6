// Reads request bodies so that a bad one costs no more than a good one: counts first, and then the contents, as far
// as the answer will show what is wrong with them.
import { validatorCompiler } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { excessIn } from './body-counts.ts';
import type { Api } from './context.ts';
import { issuesShown } from './problems.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The body can hold evidence, whose row counts have a key for each table. */
    carriesEvidence?: boolean;
  }
}

/** The largest evidence has no room for more. */
const maxTables = 600_000;
const maxKeys = 1000;

/** The members of a body that are lists. */
function listsOf(schema: unknown): [name: string, list: z.ZodArray][] {
  if (!(schema instanceof z.ZodObject)) return [];
  return Object.entries(schema.shape).flatMap(([name, member]): [string, z.ZodArray][] => {
    const inner = member instanceof z.ZodDefault ? member.unwrap() : member;
    return inner instanceof z.ZodArray ? [[name, inner]] : [];
  });
}

function maxItemsOf(list: z.ZodArray): number {
  const limits = (list.def.checks ?? []).map(({ _zod: { def } }) =>
    def.check === 'max_length' ? (def as z.core.$ZodCheckMaxLengthDef).maximum : Infinity,
  );
  return Math.min(...limits);
}

/** The same schema, except that it reads no more items of its lists once `tally` has enough issues to show. */
function stoppingEarly(schema: z.ZodObject, tally: { issues: number }): z.ZodObject {
  const members = listsOf(schema).map(([name, list]) => {
    const element = z.unknown().transform((item, context) => {
      if (tally.issues >= issuesShown) return z.NEVER;
      const { data, error } = z.safeParse(list.element, item);
      for (const { path, message } of error?.issues.slice(0, issuesShown) ?? []) {
        context.issues.push({ code: 'custom', input: item, path, message });
        tally.issues += 1;
      }
      return error ? z.NEVER : data;
    });
    const stopping = list.clone({ ...list.def, element });
    const member = schema.shape[name];
    return [
      name,
      member instanceof z.ZodDefault ? member.clone({ ...member.def, innerType: stopping }) : stopping,
    ];
  });
  return schema.safeExtend(Object.fromEntries(members));
}

export function readBodiesWithinLimits(api: Api): void {
  // An import's evidence can name a table `__proto__`. No body is merged into anything before its schema has read it.
  const parseJson = api.getDefaultJsonParser('ignore', 'error');

  api.addContentTypeParser('application/json', { parseAs: 'buffer' }, (request, json: Buffer, done) => {
    const { schema, config } = request.routeOptions;
    const excess = excessIn(json, {
      lists: new Map(listsOf(schema?.body).map(([name, list]) => [name, maxItemsOf(list)])),
      keysInObject: config.carriesEvidence ? maxTables : maxKeys,
    });
    if (!excess) return parseJson(request, json.toString(), done);

    const validation = [{ instancePath: `/${excess.member}`, message: excess.message }];
    done(Object.assign(new Error(excess.message), { validation, validationContext: 'body' }));
  });

  api.setValidatorCompiler<z.ZodType>((route) => {
    if (listsOf(route.schema).length === 0) return validatorCompiler(route);

    const tally = { issues: 0 };
    const validate = validatorCompiler({
      ...route,
      schema: stoppingEarly(route.schema as z.ZodObject, tally),
    });
    return (body) => {
      tally.issues = 0;
      return validate(body);
    };
  });
}
