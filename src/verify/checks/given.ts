// Checks that each participant started with the files and setup commands in the lock.
import { sameJson } from "../../base/json.ts";
import { type Arm, participantsOf } from "../../format/design.ts";
import type { Event } from "../../format/events.ts";
import { isGitInternal, isRepository } from "../../format/repository.ts";
import type { Findings } from "../findings.ts";

export function* checkGiven(arm: Arm, events: Event[]): Findings {
  const start = events.findIndex(({ type }) => type === "turn");
  for (const { name, workspace, setup = [], sandbox } of participantsOf(arm)) {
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
    if (setup.length > 0 || workspace.some(isRepository)) {
      if (listed.length !== 1) yield fault("does not have exactly one listing of its starting files");
    }
    const paths = listed.flatMap(({ removed, files }) => [...removed, ...files.map(({ path }) => path)]);
    const changesLockedFiles = !paths.every(isGitInternal) || listed.some(({ home, system }) => home ?? system);
    if (changesLockedFiles && setup.length === 0 && !sandbox.root)
      yield fault("was given files that differ from the lock");
  }
}
