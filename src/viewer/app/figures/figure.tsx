// A figure that is drawn to fit the available width.

import type { ComponentChild, VNode } from "preact";
import { useRef } from "preact/hooks";
import { renderFigure, type SvgFigure, svgFile } from "../../../report/drawing/sheet.tsx";
import { moveWithArrows } from "../components/arrows.ts";
import { saveFile } from "../components/save.ts";
import { useViewer } from "../data.ts";
import { useWidth } from "./width.ts";

interface FigureProps {
  sheet: SvgFigure;
  /** Controls to show next to the save button. */
  children?: ComponentChild;
}

export function Figure({ sheet, children }: FigureProps): VNode {
  const { study } = useViewer();
  const frame = useRef<HTMLDivElement>(null);
  const width = useWidth(frame);
  return (
    <figure class="card" data-figure={sheet.name} onKeyDown={moveWithArrows}>
      <div ref={frame}>{width > 0 && renderFigure(sheet, study, width)}</div>
      <div class="tools">
        {children}
        <SaveButton sheet={sheet} />
      </div>
    </figure>
  );
}

export function SaveButton({ sheet }: { sheet: SvgFigure }): VNode {
  const { study } = useViewer();
  return (
    <button type="button" onClick={() => saveFile(`${study.name}-${sheet.name}.svg`, svgFile(sheet, study))}>
      Save as SVG
    </button>
  );
}
