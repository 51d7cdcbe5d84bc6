import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import type { Environment } from '@restoreproof/chassis/environment';
import { randomId } from '@restoreproof/chassis/ids';

export interface Archive {
  /** Resolves once the text is safely there. The same path always gets the same text. */
  put(path: string, text: string): Promise<void>;
}

export async function openArchive(place: string, environment: Environment): Promise<Archive> {
  const [, bucket, prefix = ''] = /^s3:\/\/([^/]+)\/*(.*)$/.exec(place) ?? [];
  return bucket ? bucketArchive(bucket, prefix, environment) : folderArchive(place);
}

function folderArchive(folder: string): Archive {
  return {
    async put(path, text) {
      const file = join(folder, path);
      const partial = join(dirname(file), `.${randomId()}.partial`);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(partial, text, { flush: true });
      await rename(partial, file);
    },
  };
}

async function bucketArchive(bucket: string, prefix: string, environment: Environment): Promise<Archive> {
  const { PutObjectCommand, S3Client } = await import('@aws-sdk/client-s3');
  const endpoint = environment.AWS_ENDPOINT_URL_S3 || environment.AWS_ENDPOINT_URL;
  const client = new S3Client({
    region: environment.AWS_REGION || 'us-east-1',
    followRegionRedirects: true,
    ...(endpoint && { endpoint, forcePathStyle: true }),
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
