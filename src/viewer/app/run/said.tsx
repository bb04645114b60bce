// One block of a model's reply.
import type { VNode } from "preact";
import { excerpt, printable } from "../../../base/text.ts";
import type { Said } from "../../resources.ts";
import { Fold, Verbatim } from "../parts/fold.tsx";
import { Markdown } from "../parts/markdown.tsx";

export function SaidView({ block, whole }: { block: Said; whole: boolean }): VNode | null {
  const { kind, text } = block;
  if (kind === "call") return <Call call={block} whole={whole} />;
  if (kind === "text") return <Markdown text={text} />;
  if (kind !== "reasoning") return <Verbatim text={text} whole={whole} />;
  if (text === "") return <p class="hint">Reasoning that the provider does not show.</p>;
  return (
    <div class="reasoning">
      <Fold summary={[<strong>Reasoning </strong>, <span class="preview">{excerpt(text, 90)}</span>]} open={whole}>
        {() => <Markdown text={text} />}
      </Fold>
    </div>
  );
}

function Call({ call: { name = "", text, results }, whole }: { call: Said; whole: boolean }): VNode {
  return (
    <div class="call">
      <p class="tool">{name}</p>
      {argumentsOf(text).map(([key, value], _, { length }) => (
        <div class="argument">
          {(length > 1 || key === "summary") && <span class="hint">{key}</span>}
          {key === "summary" ? <Markdown text={value} /> : <Verbatim text={value} whole={whole} />}
        </div>
      ))}
      {results.map((result) => (
        <div class="result">
          {result.text === "" ? (
            <span class="hint">No output.</span>
          ) : (
            <Verbatim text={result.text} lines={8} whole={whole} />
          )}
        </div>
      ))}
    </div>
  );
}

/** A call's arguments by name, or all as one where they are no JSON object. */
export function argumentsOf(text: string): [string, string][] {
  try {
    const parsed: unknown = JSON.parse(text);
    if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) return [["", text]];
    // Parsing turns escapes back into the characters that were spelled out.
    return Object.entries(parsed).map(([key, value]) => {
      const shown = typeof value === "string" ? value.replaceAll("\r\n", "\n") : JSON.stringify(value);
      return [printable(key), printable(shown)];
    });
  } catch {
    return [["", text]];
  }
}
