import { expect, test } from "vitest";
import { ResourceReader } from "../../src/viewer/reader.ts";
import { model, ran } from "../support/study.ts";

test.each(["anthropic", "openai-chat"])(
  "with %s, the last tool result before a limit is marked as unsent",
  async (api) => {
    const settings = { models: { m: model(api) }, limits: { steps: 2 } };
    const { out } = await ran(settings, ({ step }) => ({ shell: `echo $((${step} * 111))` }));
    const { rows, stop } = await new ResourceReader(out, null).read("attempt/run-1/1");
    const calls = rows.flatMap(({ said = [] }) => said).filter(({ kind }) => kind === "call");
    expect(stop.end).toBe("limit:steps");
    expect(calls.map(({ results, unsent }) => [results.map(({ text }) => text.trim()), unsent])).toEqual([
      [["111"], undefined],
      [["222"], true],
    ]);
  },
);
