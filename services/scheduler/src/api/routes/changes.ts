import { changeViewSchema, pageQuerySchema, pageSchema } from '@restoreproof/workflows/api';
import { changes, index } from '../../state/tables.ts';
import { type Api, type ApiContext, inProject, projectParams } from '../context.ts';
import { indexPage } from '../paging.ts';

export function changeRoutes(api: Api, { store }: ApiContext): void {
  api.get(
    `${inProject}/changes`,
    {
      config: { permission: 'read' },
      schema: {
        summary: 'List who changed what, newest first',
        params: projectParams,
        querystring: pageQuerySchema,
        response: { 200: pageSchema(changeViewSchema) },
      },
    },
    ({ params, query }) =>
      indexPage(store.read(params.project), changes, { index: index.changes, descending: true }, query),
  );
}
