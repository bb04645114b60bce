// Shows a model's text as rendered Markdown or, if the user prefers, as it was written.
import { type ComponentChild, createContext, h, type VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { Verbatim } from "./fold.tsx";
import { type Markup, parseMarkdown } from "./markup.ts";

/** The user's choice, which applies to all pages until the next reload. */
export const AsWrittenContext = createContext<[boolean, (on: boolean) => void]>([false, () => {}]);

export function AsWrittenSwitch(): VNode {
  const [isOn, setOn] = useContext(AsWrittenContext);
  return (
    <label>
      <input type="checkbox" checked={isOn} onChange={() => setOn(!isOn)} /> Show the text as written, without
      formatting
    </label>
  );
}

export function Markdown({ text }: { text: string }): VNode {
  const [asWritten] = useContext(AsWrittenContext);
  return useMemo(() => {
    const markup = asWritten ? null : parseMarkdown(text);
    return markup ? <div class="prose">{markup.map(renderMarkup)}</div> : <Verbatim text={text} lines={60} />;
  }, [text, asWritten]);
}

function renderMarkup(node: Markup): ComponentChild {
  return typeof node === "string" ? node : h(node.tag, { class: node.class }, node.children.map(renderMarkup));
}
