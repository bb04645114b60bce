// Checks that each participant started with the files and setup commands in the lock.
import type { FileEntry } from "../../base/files.ts";
import { sameJson } from "../../base/json.ts";
import { type Arm, participantsOf } from "../../format/design.ts";
import type { Event } from "../../format/events.ts";
import { isGitInternal, isRepository } from "../../format/repository.ts";
import type { Findings } from "../findings.ts";

export function* checkGiven(arm: Arm, events: Event[]): Findings {
  const start = events.findIndex(({ type }) => type === "turn");
  for (const { name, workspace, home, setup = [], sandbox } of participantsOf(arm)) {
    const fault = (what: string) => ({ code: "course" as const, message: `${name} ${what}` });
    const own = events.filter((event) => "participant" in event && event.participant === name);
    const ran = own.filter((event) => event.type === "setup");
    const listed = own.filter((event) => event.type === "given");
    const commands = ran.map(({ command }) => command);
    if (!sameJson(commands, start < 0 ? setup.slice(0, ran.length) : setup)) {
      yield fault("ran setup commands that differ from the lock");
    }
    if (start < 0) continue;
    if (ran.some((event) => event.code !== 0 || events.indexOf(event) > start)) {
      yield fault("starts before its setup has succeeded");
    }
    if (setup.length > 0 || home || workspace.some(isRepository)) {
      if (listed.length !== 1) yield fault("does not have exactly one listing of its starting files");
    }
    const paths = listed.flatMap(({ removed, files }) => [...removed, ...files.map(({ path }) => path)]);
    const changesLockedFiles =
      !paths.every(isGitInternal) || listed.some((one) => (home ? one.system : (one.home ?? one.system)));
    if (changesLockedFiles && setup.length === 0 && !sandbox.root)
      yield fault("was given files that differ from the lock");
    const locked = new Map(home?.map((entry) => [entry.path, entry.type === "file" && entry.sha256]));
    const isLocked = (entry: FileEntry): boolean => entry.type !== "file" || locked.get(entry.path) === entry.sha256;
    if (home && setup.length === 0 && !listed.every((one) => (one.home ?? []).every(isLocked)))
      yield fault("was given a home that differs from the lock");
  }
}
