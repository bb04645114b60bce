// Shows a model's text as rendered Markdown or, if the user prefers, as it was written.
import { type ComponentChild, createContext, h, type VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { Verbatim } from "./fold.tsx";
import { type Markup, markupOf } from "./markup.ts";

/** The user's choice, which applies to all pages until the next reload. */
export const AsWritten = createContext<[boolean, (on: boolean) => void]>([false, () => {}]);

export function AsWrittenSwitch(): VNode {
  const [isOn, turn] = useContext(AsWritten);
  return (
    <label>
      <input type="checkbox" checked={isOn} onChange={() => turn(!isOn)} /> Show the text as written, without formatting
    </label>
  );
}

export function Markdown({ text }: { text: string }): VNode {
  const [asWritten] = useContext(AsWritten);
  return useMemo(() => {
    const markup = asWritten ? null : markupOf(text);
    return markup ? <div class="prose">{markup.map(nodeOf)}</div> : <Verbatim text={text} lines={60} />;
  }, [text, asWritten]);
}

function nodeOf(node: Markup): ComponentChild {
  return typeof node === "string" ? node : h(node.tag, { class: node.class }, node.children.map(nodeOf));
}
