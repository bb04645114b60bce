// The tool calls that a subject made, in the same form for every agent program.
import { type Expression, parse, type SpreadElement } from "acorn";
import { simple } from "acorn-walk";

export interface FlatCall {
  name: string;
  input: unknown;
  /** For a call from inside a script, that script. Arguments that it computes are missing from `input`. */
  script?: string;
}

/** Codex offers most of its tools only to JavaScript that the model passes to `exec`. Those calls are listed too. */
export function flattenCalls(calls: FlatCall[]): FlatCall[] {
  return calls.flatMap((call) => {
    const isScript = /(^|\.)exec$/.test(call.name) && typeof call.input === "string";
    return isScript ? [{ ...call, input: {} }, ...callsInScript(String(call.input))] : [call];
  });
}

function callsInScript(script: string): FlatCall[] {
  const calls: FlatCall[] = [];
  try {
    simple(parse(script, { ecmaVersion: 2025, sourceType: "module", allowReturnOutsideFunction: true }), {
      CallExpression({ callee, arguments: [argument] }) {
        if (callee.type !== "MemberExpression" || callee.object.type !== "Identifier" || callee.object.name !== "tools")
          return;
        const { property, computed } = callee;
        const name = property.type === "Identifier" && !computed ? property.name : literalValue(property as Expression);
        if (typeof name === "string") calls.push({ name, input: argument && literalValue(argument), script });
      },
    });
  } catch {
    // A script that does not parse has called nothing.
  }
  return calls;
}

/** The value of an expression as far as it is written out. A computed part is undefined. */
function literalValue(node: Expression | SpreadElement): unknown {
  if (node.type === "Literal") return node.value;
  if (node.type === "TemplateLiteral") return node.expressions.length === 0 ? node.quasis[0]?.value.cooked : undefined;
  if (node.type !== "ObjectExpression") return undefined;
  const entries = node.properties.flatMap((one) =>
    one.type === "Property" && !one.computed
      ? [[one.key.type === "Identifier" ? one.key.name : literalValue(one.key), literalValue(one.value)]]
      : [],
  );
  return Object.fromEntries(entries);
}

/** Programs put an MCP server's name before its tool's name in different ways, and differ in their capitals. */
export function isSameTool(a: string, b: string): boolean {
  const simplify = (name: string): string =>
    name
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "_")
      .replace(/^(mcp|functions)_/, "");
  return simplify(a) === simplify(b);
}
