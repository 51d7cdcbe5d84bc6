// What programs said when they failed. It may quote rows, so it is for a person who holds the backup, and for no log.
import { basename } from 'node:path';

export interface Complaint {
  program: string;
  text: string;
  /** The dump that the program was reading, whose lines its text counts. */
  dump?: string | undefined;
  /** For a program that was not given all those lines. */
  lineInDump?: ((counted: number) => number) | undefined;
}

const kept = 3;

/** A process verifies one backup, so these are about that one check. */
let complaints: Complaint[] = [];

export function noteComplaint(complaint: Complaint): void {
  if (complaint.text.trim() === '') return;
  complaints = [...complaints, { ...complaint, program: basename(complaint.program) }].slice(-kept);
}

/** The latest since the last call. A step that has succeeded calls this to drop those of its failed tries. */
export function takeComplaints(): Complaint[] {
  return complaints.splice(0);
}
