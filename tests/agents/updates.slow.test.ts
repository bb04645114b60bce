// Progress updates and Gemini's signatures, with the real agent programs.
import { describe, expect, test } from "vitest";
import { report, verify } from "../../src/index.ts";
import { eventsOf, model, ran } from "../support/study.ts";
import { isTested, noSandbox, PROGRAMS } from "./support.ts";

const [claude, , , opencode] = PROGRAMS;

describe.skipIf(noSandbox)("an answer that is written just before the end tool", () => {
  test.each(
    [
      [claude, "shown", { k: 1, unresolved: 0 }],
      [opencode, "unmarked", { k: 0, unresolved: 1 }],
    ].filter(([program]) => isTested(program)),
  )("is read or unresolved, and never a fail (case %#)", async ({ agent }, mode, result) => {
    const models = { m: model("anthropic", { id: "claude-sonnet-5-5", family: "claude" }) };
    const measures = { checks: { right: { expect: "42", as: "number" } } };
    const script = ({ step }) =>
      step === 1 ? { reasoning: "Hm.", shell: "true" } : { reasoning: "Hm.", update: "It is 42.", end: {} };
    const { runs, out } = await ran({ agent, models, measures }, script);
    expect(runs).toMatchObject([{ end: "tool", tallies: [{ hiddenEndings: 1, unaccounted: 0 }] }]);
    expect(eventsOf(out).find(({ placement }) => placement?.thread === "main").placement.updates).toBe(mode);
    expect((await report(out)).measures).toMatchObject([result]);
    expect((await verify(out)).findings).toEqual([]);
  });
});

test.skipIf(noSandbox || !isTested(opencode))(
  "with `provider: google`, opencode returns a call's signature",
  async () => {
    const returned = [];
    const script = ({ step, blocks }) => {
      returned.push(...blocks.filter(({ kind }) => kind === "call").map(({ sealed }) => sealed));
      return step === 1 ? { shell: "true" } : { end: {} };
    };
    const { runs, out } = await ran(
      { agent: "opencode", models: { m: { provider: "google", id: "gemini-3.8-flash" } } },
      script,
    );
    expect(runs).toMatchObject([{ end: "tool" }]);
    const { blocks } = eventsOf(out).find(({ type }) => type === "reply");
    expect(returned[0]).toBe(blocks[0].sealed);
    expect(returned[0]).toMatch(/^[\da-f]{64}$/);
  },
);
