// One block of a model's reply.
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { excerpt } from "../../../base/text.ts";
import type { ReplyBlock } from "../../resources.ts";
import { Fold, Verbatim } from "../components/fold.tsx";
import { AsWrittenContext, Markdown } from "../components/markdown.tsx";
import { splitArguments } from "./arguments.ts";

/** `isOpen` is true while the attempt is running. */
export function ReplyBlockView({ block, isOpen }: { block: ReplyBlock; isOpen: boolean }): VNode | null {
  const { kind, text, update } = block;
  if (kind === "call") return <ToolCall call={block} isOpen={isOpen} />;
  if (kind === "text") return <Markdown text={text} />;
  if (kind !== "reasoning") return <Verbatim text={text} />;
  if (update === "summary") {
    return (
      <div>
        <p class="hint">The provider’s summary of what the model said here:</p>
        <Markdown text={text} />
      </div>
    );
  }
  if (text === "") {
    return <p class="hint">The provider hides the model’s reasoning{update && ", and anything that it said here"}.</p>;
  }
  return (
    <div class="reasoning">
      <Fold summary={[<strong>Reasoning </strong>, <span class="preview">{excerpt(text, 90)}</span>]}>
        {() => <Markdown text={text} />}
      </Fold>
    </div>
  );
}

function ToolCall({
  call: { name = "", text, results, unsent },
  isOpen,
}: {
  call: ReplyBlock;
  isOpen: boolean;
}): VNode {
  const [asWritten] = useContext(AsWrittenContext);
  const args: [string, string][] = asWritten ? [["", text]] : splitArguments(text);
  return (
    <div class="call">
      <p class="tool">{name}</p>
      {args.map(([key, value], _, { length }) => (
        <div class="argument">
          {(length > 1 || key === "summary") && <span class="hint">{key}</span>}
          {key === "summary" ? <Markdown text={value} /> : <Verbatim text={value} />}
        </div>
      ))}
      {results.map((result) => (
        <div class="result">
          {result.text === "" ? <span class="hint">No output.</span> : <Verbatim text={result.text} lines={8} />}
        </div>
      ))}
      {unsent && <p class="hint">The attempt ended before the model was sent this result.</p>}
      {results.length === 0 && (
        <p class="result hint">{isOpen ? "No result yet." : "No result was sent to the model."}</p>
      )}
    </div>
  );
}
