import { expect, test } from "vitest";
import { textCallsIn } from "../../src/wire/text-calls.ts";

const TOOLS = new Set(["bash", "end_run"]);
const said = (text, kind = "text") => ({ kind, role: "assistant", text });

test.each([
  [1, '<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>'],
  [1, 'I will look.\n```json\n{\n  "name": "bash",\n  "parameters": {"command": "ls"}\n}\n```'],
  [2, '[{"arguments": {"command": "ls"}, "name": "bash"}, {"name": "end_run", "arguments": {}}]'],
  [1, "<tool_call>\n<function=bash>\n<parameter=command>ls</parameter>\n</function>\n</tool_call>"],
  [1, "<tool_call>bash\n<arg_key>command</arg_key><arg_value>ls</arg_value></tool_call>"],
  [1, '[TOOL_CALLS]bash[ARGS]{"command": "ls"}'],
  [1, '<invoke name="bash"><parameter name="command">ls</parameter></invoke>'],
  [1, '<|channel|>commentary to=functions.bash<|message|>{"command": "ls"}'],
  [0, "Run it with bash:\n```bash\nls\n```"],
  [0, 'The package file has {"name": "bash", "version": "1"}.'],
  [0, '{"name": "weather", "arguments": {}}'],
  [0, "Models write <tool_call> before a call."],
])("%i calls are found in %j", (calls, text) => {
  expect(textCallsIn([said(text)], TOOLS)).toBe(calls);
});

test("a call written as text does not count beside a parsed call or an answer, but counts in a reply that has only reasoning", () => {
  const draft = said('{"name": "bash", "arguments": {}}', "reasoning");
  const replies = [[draft, said("{}", "call")], [draft, said("Done.")], [draft]];
  expect(replies.map((blocks) => textCallsIn(blocks, TOOLS))).toEqual([0, 0, 1]);
});
