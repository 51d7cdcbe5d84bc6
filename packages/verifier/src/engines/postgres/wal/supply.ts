// Answers the server's restore_command. The server takes any refusal for the end of the archive, so this is what
// tells that end from a hole.
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { LogPart } from '../../../logs.ts';
import type { LogArchive } from '../../engine.ts';
import { type Fork, readHistory, timelineOfSegment, unlessDamage } from './history.ts';
import {
  historyName,
  isSegmentName,
  segmentName,
  segmentNumber,
  segmentsAmong,
  type WalFile,
  walFiles,
} from './names.ts';
import { type Cluster, isContainedIn, missing, type Staged, stage } from './staging.ts';

/** How many segments are fetched ahead of the one that is replayed. */
const readAhead = 3;

/** How many stay in pg_wal behind it. The server asks again for any other that it needs. */
const keptBehind = 2;

interface Setting {
  archive: LogArchive;
  cluster: Cluster;
  timeline: number;
  dataFolder: string;
  stagingFolder: string;
}

/** Where the server stopped reading. */
export interface End {
  name: string;
  /** Why it could not go on. None where the log simply ends. */
  fault: string | undefined;
  hasLater: boolean;
}

export class WalSupply {
  /** In the order of the log. */
  readonly replayed = new Map<string, WalFile>();
  isConsistent = false;
  /** A prepared transaction is read back from pg_wal, however long ago it was written. */
  keepsAll = false;
  readonly #setting: Setting;
  readonly #forks: Fork[];
  /** The segments that the base came with. */
  readonly #own: Set<string>;
  readonly #ahead = new Map<number, Promise<Staged>>();
  readonly #inPlace = new Set<string>();
  #files: Map<string, WalFile>;
  /** The newest segment when the replay began, so that a busy database cannot keep it going. */
  #newest: number;
  #furthest = { number: -1, outcome: missing as Staged };
  #isBroken = false;

  private constructor(setting: Setting, files: Map<string, WalFile>, forks: Fork[], own: string[]) {
    this.#setting = setting;
    this.#files = files;
    this.#forks = forks;
    this.#own = new Set(own);
    this.#newest = this.#numbersOnTimeline().reduce((a, b) => Math.max(a, b), -1);
  }

  static async open(setting: Setting): Promise<WalSupply> {
    const { archive, timeline, dataFolder, stagingFolder } = setting;
    await mkdir(stagingFolder);
    const files = walFiles(await archive.list());
    const forks = (await readHistory(timeline, files, archive)) ?? [];
    return new WalSupply(setting, files, forks, await readdir(join(dataFolder, 'pg_wal')));
  }

  /** Puts a file where the server wants it, or says that there is none. */
  async restore(name: string, target: string): Promise<boolean> {
    if (!isSegmentName(name)) return this.#restoreHistory(name, target);

    const number = this.#numberOf(name);
    // The server would fall back on an abandoned timeline's segment of the same number.
    if (name !== this.#nameOf(number) || (this.#isBroken && number >= this.#furthest.number)) return false;

    const outcome = await this.#patiently(number);
    if (number >= this.#furthest.number) this.#furthest = { number, outcome };
    if ('fault' in outcome) {
      // The base's own copy may stand in for one that is missing. A stock recovery would stop at a bad one.
      this.#isBroken ||= outcome !== missing && number < this.#newest;
      return false;
    }

    const staged = join(this.#setting.stagingFolder, name);
    const isBehindOwn =
      outcome.isUnfinished && this.#own.has(name) && (await isContainedIn(staged, this.#inWal(name)));
    if (isBehindOwn) return false;
    await rename(staged, target);
    this.replayed.set(name, outcome.file);
    await this.#removeReplayed(name);
    return true;
  }

  /** `stoppedAtTarget`: the server did not read on for as long as it could. */
  end(stoppedAtTarget: boolean): End {
    const { number, outcome } = this.#furthest;
    const end = { name: this.#nameOf(number), hasLater: number < this.#newest };
    if (stoppedAtTarget && !this.#isBroken) return { ...end, fault: undefined };
    // Only a segment that was read to its end makes the server ask for the next.
    const inside = 'fault' in outcome ? outcome.fault : outcome.isUnfinished ? 'is cut short' : 'is damaged';
    const isStillWritten = outcome === missing || ('file' in outcome && outcome.isUnfinished);
    return { ...end, fault: isStillWritten && !end.hasLater && this.isConsistent ? undefined : inside };
  }

  /** The first segment after the end of the replay that is missing, though later ones exist. */
  laterHole(): string | undefined {
    for (let number = this.#furthest.number + 1; number < this.#newest; number += 1) {
      if (!this.#files.has(this.#nameOf(number))) return this.#nameOf(number);
    }
    return undefined;
  }

  /** The timelines that were not followed, and have segments from where the replay began. */
  otherTimelines(): Map<number, WalFile[]> {
    const [first] = this.replayed.keys();
    const start = first ? this.#numberOf(first) : this.#furthest.number;
    const others = segmentsAmong(this.#files).filter(
      ({ name }) => this.#numberOf(name) >= start && name !== this.#nameOf(this.#numberOf(name)),
    );
    return Map.groupBy(others, ({ timeline }) => timeline);
  }

  /** The history file without which a later timeline cannot be followed. */
  async missingHistory(): Promise<string | undefined> {
    const { archive, timeline: followed } = this.#setting;
    for (const timeline of this.otherTimelines().keys()) {
      const isKnown = async (parts: LogPart[]) =>
        (await readHistory(timeline, walFiles(parts), archive)) !== undefined;
      if (timeline > followed && !(await readHistory(timeline, this.#files, archive))) {
        if (!(await archive.awaitLate(isKnown, undefined))) return historyName(timeline);
      }
    }
    return undefined;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#ahead.values());
    await rm(this.#setting.stagingFolder, { recursive: true });
  }

  async #restoreHistory(name: string, target: string): Promise<boolean> {
    const file = this.#files.get(name);
    if (file?.kind !== 'history') return false;
    const copying = this.#setting.archive.copy(file.path, target);
    return (await copying.then(() => true, unlessDamage)) === true;
  }

  /** Looks again before it gives a fault that would be a hole. */
  async #patiently(number: number): Promise<Staged> {
    const name = this.#nameOf(number);
    const taking = this.#ahead.get(number) ?? this.#stage(number);
    this.#ahead.delete(number);
    if (number > this.#furthest.number) this.#stageAfter(number);
    let outcome = await taking;

    const isWhole = () => 'file' in outcome && !outcome.isUnfinished;
    const isNeeded = number < this.#newest || !this.isConsistent;
    const isAskedAgain = number <= this.#furthest.number;
    // One that was listed as partial may have been finished, and renamed.
    const wasRenamed = outcome === missing && this.#files.has(name);
    if (isWhole() || !(wasRenamed || (isNeeded && !isAskedAgain && !this.#own.has(name)))) return outcome;

    await this.#setting.archive.awaitLate(async (parts) => {
      const before = this.#files.get(name);
      this.#files = walFiles(parts);
      const now = this.#files.get(name);
      if (now?.path !== before?.path || now?.storedAt !== before?.storedAt)
        outcome = await this.#stage(number);
      return isWhole();
    }, this.#firstAfter(number));
    if (!this.isConsistent && isWhole()) this.#newest = Math.max(this.#newest, number);
    return outcome;
  }

  #stageAfter(number: number): void {
    for (let next = number + 1; next <= Math.min(number + readAhead, this.#newest); next += 1) {
      if (this.#ahead.has(next)) continue;
      const staging = this.#stage(next);
      // It is awaited when its turn comes, if that ever does.
      staging.catch(() => {});
      this.#ahead.set(next, staging);
    }
  }

  async #stage(number: number): Promise<Staged> {
    const { archive, cluster, stagingFolder } = this.#setting;
    const file = this.#files.get(this.#nameOf(number));
    if (!file || (number > this.#newest && this.isConsistent)) return missing;
    return stage(file, join(stagingFolder, file.name), {
      archive,
      cluster,
      isNewest: number >= this.#newest,
    });
  }

  /** The server itself would remove them only at the checkpoints that production happened to make. */
  async #removeReplayed(current: string): Promise<void> {
    this.#own.delete(current);
    this.#inPlace.delete(current);
    for (const name of this.keepsAll ? [] : [...this.#inPlace].slice(0, -keptBehind)) {
      this.#inPlace.delete(name);
      await rm(this.#inWal(name), { force: true });
    }
    this.#inPlace.add(current);
  }

  #firstAfter(number: number): WalFile | undefined {
    const next = this.#numbersOnTimeline().reduce((a, b) => (b > number && b < a ? b : a), this.#newest);
    return next > number ? this.#files.get(this.#nameOf(next)) : undefined;
  }

  #numbersOnTimeline(): number[] {
    return segmentsAmong(this.#files).flatMap(({ name }) =>
      name === this.#nameOf(this.#numberOf(name)) ? this.#numberOf(name) : [],
    );
  }

  #numberOf(name: string): number {
    return segmentNumber(name, this.#setting.cluster.segmentBytes);
  }

  #nameOf(number: number): string {
    const { timeline, cluster } = this.#setting;
    const owner = timelineOfSegment(number, timeline, this.#forks, cluster.segmentBytes);
    return segmentName(owner, number, cluster.segmentBytes);
  }

  #inWal(name: string): string {
    return join(this.#setting.dataFolder, 'pg_wal', name);
  }
}
