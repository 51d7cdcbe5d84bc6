import { reportQuerySchema, reportSchema } from '@restoreproof/workflows/api';
import { z } from 'zod';
import { reportCsv } from '../../report/csv.ts';
import { gatherReport } from '../../report/gather.ts';
import { pagePolicy, reportPage } from '../../report/page.ts';
import { type Api, type ApiContext, inProject, projectParams } from '../context.ts';

export function reportRoutes(api: Api, { store, settings }: ApiContext): void {
  api.get(
    `${inProject}/report`,
    {
      config: { permission: 'read' },
      schema: {
        summary: "Report on a period's checks and gaps, as JSON, HTML or CSV",
        params: projectParams,
        querystring: reportQuerySchema,
        response: { 200: z.union([reportSchema, z.string().describe('The HTML or CSV file.')]) },
      },
    },
    async ({ params, query }, reply) => {
      const rows = store.read(params.project);
      const report = await gatherReport(
        rows,
        query,
        store.clockAndIds.now(),
        settings.RESTOREPROOF_RETENTION,
      );
      if (query.format === 'json') return report;

      const name = `restore-report-${report.project}-${report.to.slice(0, 10)}.${query.format}`;
      reply
        .type(`text/${query.format}; charset=utf-8`)
        .header('content-security-policy', pagePolicy)
        .header('content-disposition', `inline; filename="${name}"`);
      return query.format === 'csv' ? reportCsv(report) : reportPage(report);
    },
  );
}
