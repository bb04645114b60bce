// A figure that is drawn to fit the available width.

import type { ComponentChild, VNode } from "preact";
import { useRef } from "preact/hooks";
import { type Sheet, svgFile, svgOf } from "../../../report/drawing/sheet.tsx";
import { useShown } from "../data.ts";
import { moveWithArrows } from "../parts/arrows.ts";
import { save } from "../parts/save.ts";
import { useWidth } from "./width.ts";

interface FigureProps {
  sheet: Sheet;
  /** Controls to show next to the save button. */
  children?: ComponentChild;
}

export function Figure({ sheet, children }: FigureProps): VNode {
  const { study } = useShown();
  const frame = useRef<HTMLDivElement>(null);
  const width = useWidth(frame);
  return (
    <figure class="card" data-figure={sheet.name} onKeyDown={moveWithArrows}>
      <div ref={frame}>{width > 0 && svgOf(sheet, study, width)}</div>
      <div class="tools">
        {children}
        <SaveButton sheet={sheet} />
      </div>
    </figure>
  );
}

export function SaveButton({ sheet }: { sheet: Sheet }): VNode {
  const { study } = useShown();
  return (
    <button type="button" onClick={() => save(`${study.name}-${sheet.name}.svg`, svgFile(sheet, study))}>
      Save as SVG
    </button>
  );
}
