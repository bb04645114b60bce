// A figure is one SVG with its title and its cautions inside, so that they stay with it when it is saved.
import { render, type VNode } from "preact";
import { SCRIPTED_NOTICE } from "../../../base/notices.ts";
import type { Study } from "../../resources.ts";
import { useShown } from "../data.ts";
import { save } from "../parts/save.ts";
import { at, colour, type Drawing, FONT, paragraph, QUIET, stack } from "./text.tsx";

const SAVED = { width: 800, margin: 28 };

export interface Sheet {
  /** For the saved file. */
  name: string;
  title: string;
  subtitle: string;
  /** What must be known by anyone who sees the figure alone. */
  cautions?: string[];
  draw(width: number): Drawing;
}

export function svgOf({ title, subtitle, cautions = [], draw }: Sheet, study: Study, inner: number, margin = 0): VNode {
  const notes = [...(study.scripted ? [SCRIPTED_NOTICE] : []), ...cautions];
  const origin = `${study.name} · fingerprint ${study.fingerprint.slice(0, 12)}${study.seal ? "" : " · not sealed"}`;
  const drawing = stack([
    paragraph(title, inner, { size: 17, bold: true }),
    2,
    paragraph(subtitle, inner, { size: 13, colour: "muted" }),
    18,
    draw(inner),
    16,
    ...notes.map((note) => paragraph(note, inner, { size: 12, bold: true, colour: "caution" })),
    paragraph(origin, inner, QUIET),
  ]);
  const size = { width: inner + 2 * margin, height: drawing.height + 2 * margin };
  return (
    <svg {...size} viewBox={`0 0 ${size.width} ${size.height}`} font-family={FONT}>
      <title>{title}</title>
      <rect {...size} fill={colour("card")} />
      {at(margin, margin, drawing)}
    </svg>
  );
}

export function SaveButton({ sheet }: { sheet: Sheet }): VNode {
  const { study } = useShown();
  const saveSheet = (): void => {
    save(`${study.name}-${sheet.name}.svg`, standalone(svgOf(sheet, study, SAVED.width, SAVED.margin)));
  };
  return (
    <button type="button" onClick={saveSheet}>
      Save as SVG
    </button>
  );
}

/** The figure in the light colours, with nothing that depends on the page. */
function standalone(sheet: VNode): string {
  const stage = Object.assign(document.createElement("div"), { hidden: true });
  stage.style.colorScheme = "light";
  render(sheet, document.body.appendChild(stage));
  for (const link of stage.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  for (const paint of ["fill", "stroke"] as const) {
    const painted = [...stage.querySelectorAll(`[${paint}]`)].map(
      (node) => [node, getComputedStyle(node)[paint]] as const,
    );
    for (const [node, value] of painted) node.setAttribute(paint, value);
  }
  const xml = new XMLSerializer().serializeToString(stage.firstChild ?? stage);
  stage.remove();
  // XML has no way to write these two.
  return xml.replace(/[\ufffe\uffff]/g, "\ufffd");
}
