// Says what to do with a worker's new token or identity.
import {
  type HelmVerb,
  helmCommandWithIdentity,
  helmCommandWithToken,
  machineCommand,
  shellWord,
} from '@restoreproof/workflows/worker-setup';
import { type Text, toned } from '../output/text.ts';
import type { SavedIdentity } from './identity.ts';

const block = (command: string) => ['', ...command.split('\n').map((line) => `  ${line}`), ''];

export function installLines(saved: SavedIdentity): Text[] {
  const image = saved.image ? '' : ' and with the name of your image';
  return [
    `Added worker ${saved.worker.name}. ${secretNote(saved)}`,
    '',
    `To run it in Kubernetes, from a checkout of Restoreproof${image}:`,
    ...steps('install', saved),
  ];
}

export function rotationLines(saved: SavedIdentity): Text[] {
  return [
    `Rotated worker ${saved.worker.name}. ${secretNote(saved)}`,
    'The worker is offline until it gets that, and its checks go on.',
    '',
    'In Kubernetes:',
    ...steps('upgrade', saved),
  ];
}

function secretNote({ link, identityFile }: SavedIdentity): string {
  return link === 'redis'
    ? `Its identity is in ${identityFile}: keep that secret.`
    : 'Its token is in the commands below, and is shown only now.';
}

function steps(verb: HelmVerb, saved: SavedIdentity): Text[] {
  const { worker, link, image, identityFile, aclRules, warnings } = saved;
  const file = link === 'redis' && identityFile;
  return [
    ...block(file ? helmCommandWithIdentity(verb, image, file) : helmCommandWithToken(verb, saved)),
    'On a machine:',
    ...block(file ? `restoreproof executor --identity ${shellWord(file)}` : machineCommand(saved)),
    ...(identityFile && !file
      ? [
          `To connect it to Redis instead, use ${identityFile}, and keep that secret. "--link https" issues no such file.`,
          ...block(helmCommandWithIdentity(verb, image, identityFile)),
        ]
      : []),
    ...(worker.access === 'external' ? [`Its Redis user needs these rules: ${aclRules}`] : []),
    ...warnings.map((warning): Text => [toned('warning', 'warning: '), warning]),
  ];
}
