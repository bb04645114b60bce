import { expect, test } from "vitest";
import { eventsOf, provider, ran } from "../support/study.ts";
import { inOrder, isTested, noSandbox, PROGRAMS, subject } from "./support.ts";

test.skipIf(noSandbox).each(PROGRAMS.filter(isTested))(
  "the stored home folder has the subject's files, and none of $agent's own state",
  async (program) => {
    const server = await provider(inOrder([{ shell: "mkdir -p ~/.config; echo x > ~/.config/mine" }, { end: {} }]));
    const { out } = await ran(subject(program, { url: server.url(program.api) }), undefined);
    const { home } = eventsOf(out).findLast(({ type }) => type === "workspace");
    expect(home.map(({ path }) => path)).toEqual([".config", ".config/mine"]);
  },
);
