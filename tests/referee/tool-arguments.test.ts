import { expect, test } from "vitest";
import { toolSchemaProblem } from "../../src/experiment/tool-schema.ts";
import { endTool, TOOL_DEFAULTS } from "../../src/format/tools.ts";
import { FORMAT_2_UPGRADES } from "../../src/legacy/shapes/format2.ts";
import { acceptsArguments } from "../../src/referee/tool-arguments.ts";

const input = {
  type: "object",
  properties: {
    to: { type: "array", items: { $ref: "#/$defs/address" }, minItems: 1 },
    copies: { type: "integer" },
  },
  required: ["to"],
  additionalProperties: false,
  $defs: { address: { type: "string", format: "email" } },
};
const tool = { ...TOOL_DEFAULTS, name: "send", input };

function asLockedByFormat2(locked) {
  const arms = [{ id: "a", subject: { model: {}, tools: [locked] }, partners: [] }];
  const design = FORMAT_2_UPGRADES.design({ arms, tasks: [], measures: { checks: [], judges: [] } });
  return design.arms[0].subject.tools[0];
}

test.each([
  ["valid arguments", { to: ["a@example.com"], copies: 2 }, true, true],
  ["a text that is not in the hinted format", { to: ["Ann <a@example.com>"] }, true, true],
  ["null for an optional argument", { to: ["a@example.com"], copies: null }, true, true],
  ["an optional argument of the wrong type", { to: ["a@example.com"], copies: "two" }, false, true],
  ["an unknown argument", { to: ["a@example.com"], urgent: true }, false, true],
  ["too few items", { to: [] }, false, true],
  ["an item of the wrong type", { to: [1] }, false, true],
  ["a required argument of the wrong type", { to: "a@example.com" }, false, false],
  ["null for a required argument", { to: null }, false, false],
  ["a missing argument", {}, false, false],
  ["arguments that are not JSON", undefined, false, false],
])(
  "a call with %s is validated against the whole schema, or by the older rule under a format 2 lock",
  (_name, given, now, before) => {
    expect([acceptsArguments(tool, given), acceptsArguments(asLockedByFormat2(tool), given)]).toEqual([now, before]);
  },
);

test.each([
  ["an optional property of an object", { order: { id: null, note: null } }, true],
  ["an optional property of a list's item", { order: { id: 1 }, lines: [{ sku: "a", "size/kg": null }] }, true],
  ["a required property that may be null", { order: { id: null } }, true],
  ["a required property of a list's item", { order: { id: 1 }, lines: [{ sku: null }] }, false],
  ["an item of a list", { order: { id: 1 }, lines: [null] }, false],
])("null for %s", (_name, given, accepted) => {
  const order = { properties: { id: { type: ["integer", "null"] }, note: { type: "string" } }, required: ["id"] };
  const line = {
    type: "object",
    properties: { sku: { type: "string" }, "size/kg": { type: "number" } },
    required: ["sku"],
  };
  const nested = { type: "object", properties: { order, lines: { items: { $ref: "#/$defs/line" } } }, $defs: { line } };
  expect(acceptsArguments({ ...tool, input: nested }, given)).toBe(accepted);
});

test("the end tool accepts any summary", () => {
  expect(acceptsArguments(endTool("Ends the run.", "Received."), { summary: ["a", "list"] })).toBe(true);
});

test.each([
  [{ $ref: "#/$defs/missing" }, "Unresolved $ref"],
  [{ type: "string", pattern: "(" }, "Invalid regular expression"],
  [{ type: "object", required: true }, "required"],
])("the broken part %j of a schema is named", (part, reason) => {
  const problem = toolSchemaProblem({ type: "object", properties: { id: part } });
  expect(problem).toContain("at #/properties/id: ");
  expect(problem).toContain(reason);
});

test("a valid schema has no problem", () => {
  expect(toolSchemaProblem(input)).toBeNull();
});
