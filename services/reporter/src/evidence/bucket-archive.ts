import { posix } from 'node:path';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { Environment } from '@restoreproof/service-kit/environment';
import type { Archive } from './archive.ts';

export function bucketArchive(bucket: string, prefix: string, environment: Environment): Archive {
  const endpoint = environment.AWS_ENDPOINT_URL_S3 || environment.AWS_ENDPOINT_URL;
  const client = new S3Client({
    region: environment.AWS_REGION || 'us-east-1',
    followRegionRedirects: true,
    ...(endpoint && { endpoint, forcePathStyle: environment.AWS_S3_FORCE_PATH_STYLE !== 'false' }),
  });

  return {
    async put(path, text) {
      const object = {
        Bucket: bucket,
        Key: posix.join(prefix, path),
        Body: text,
        ContentType: 'application/json',
      };
      await client.send(new PutObjectCommand(object), { abortSignal: AbortSignal.timeout(30_000) });
    },
  };
}
