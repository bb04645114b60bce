// Reads the sandbox's processes from /proc. Any process may exit while it is being read.
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";

interface Process {
  pid: number;
  name: string;
  parent: number;
  session: number;
}

/**
 * `coredump_filter` has nine bits that a child inherits across `fork`, `exec` and `setsid`, and that affect only core
 * dumps. They are used to mark the processes of one command, because a sandbox has no control groups for that.
 */
const MARK = "coredump_filter";
const MARKS = 512;

export function tryOr<T>(act: () => T, otherwise: T): T {
  try {
    return act();
  } catch {
    return otherwise;
  }
}

export function read(pid: number | "self", file: string): string {
  return tryOr(() => readFileSync(`/proc/${pid}/${file}`, "utf8"), "");
}

function pids(): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 1 && pid !== process.pid);
}

/** Lists the processes, except the guest, process 1 and zombies. */
function processes(): Map<number, Process> {
  const found = pids().flatMap((pid): [number, Process][] => {
    const [, name = "", state, parent, session] = /^\d+ \((.*)\) (\S) (\d+) \d+ (\d+)/s.exec(read(pid, "stat")) ?? [];
    if (state === undefined || state === "Z") return [];
    return [[pid, { pid, name, parent: Number(parent), session: Number(session) }]];
  });
  return new Map(found);
}

/** A process and its ancestors, the oldest first. */
function getAncestry(pid: number, all: Map<number, Process>): Process[] {
  const ancestry: Process[] = [];
  for (let one = all.get(pid); one && ancestry.length < all.size; one = all.get(one.parent)) ancestry.unshift(one);
  return ancestry;
}

function readMark(pid: number | "self"): number {
  return Number.parseInt(read(pid, MARK), 16);
}

/**
 * Calls `start`, and marks what it starts with a value that no process has and that is not `reserved`. The mark is null
 * if none can be set.
 */
export function startWithMark<T>(
  start: () => T,
  reserved: Iterable<number | null>,
): { started: T; mark: number | null } {
  const usual = readMark("self");
  const taken = new Set([usual, ...reserved, ...pids().map(readMark)]);
  let mark = 0;
  while (mark < MARKS && taken.has(mark)) mark++;
  const set = (value: number): void => tryOr(() => writeFileSync(`/proc/self/${MARK}`, `${value}`), undefined);
  if (mark < MARKS) set(mark);
  const isSet = readMark("self") === mark;
  try {
    return { started: start(), mark: isSet ? mark : null };
  } finally {
    if (isSet) set(usual);
  }
}

/** The living processes that a command started: those with its mark or in its session, and their descendants. */
export function startedBy(command: number, mark: number | null): number[] {
  const all = processes();
  const own = new Set([...all.values()].filter(({ pid, session }) => session === command || readMark(pid) === mark));
  return [...all.keys()].filter((pid) => getAncestry(pid, all).some((one) => own.has(one)));
}

/** For each living descendant of a process, the ids from that process's child down to the descendant. */
export function linesOfDescent(ancestor: number): number[][] {
  const all = processes();
  return [...all.keys()].flatMap((pid) => {
    const ancestry = getAncestry(pid, all).map((one) => one.pid);
    return pid !== ancestor && ancestry.includes(ancestor) ? [ancestry.slice(ancestry.indexOf(ancestor) + 1)] : [];
  });
}

/** What each of a process's descriptors leads to. */
export function openFiles(pid: number): string[] {
  return tryOr(() => readdirSync(`/proc/${pid}/fd`), []).map((fd) =>
    tryOr(() => readlinkSync(`/proc/${pid}/fd/${fd}`), ""),
  );
}

/**
 * Returns the names of the processes from a command down to the process that holds the socket `inode`.
 * A child holds its parent's sockets for a moment while it starts, so the oldest holder counts.
 * The list is empty if that process has exited or no longer descends from a command.
 */
export function callerOf(inode: string | undefined): string[] {
  const holds = (pid: number): boolean => openFiles(pid).includes(`socket:[${inode}]`);
  const all = processes();
  const [ancestry = []] = [...all.keys()]
    .filter(holds)
    .map((pid) => getAncestry(pid, all))
    .sort((a, b) => a.length - b.length);
  return ancestry[0]?.parent === process.pid ? ancestry.map(({ name }) => name) : [];
}
