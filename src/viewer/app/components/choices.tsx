import type { VNode } from "preact";

export interface Choice {
  text: string;
  href: string;
  current: boolean;
}

/** A set of links with one marked as current. Renders nothing if there are fewer than two. */
export function Choices({ label, choices, look = "pills" }: ChoicesProps): VNode | null {
  if (choices.length < 2) return null;
  return (
    <nav class={look} aria-label={label}>
      {choices.map(({ text, href, current }) => (
        <a key={text} href={href} aria-current={current}>
          {text}
        </a>
      ))}
    </nav>
  );
}

interface ChoicesProps {
  label: string;
  choices: Choice[];
  look?: "pills" | "tabs";
}
