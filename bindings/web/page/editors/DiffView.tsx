// A diff in a read-only editor, which draws only the visible lines.

import { defaultKeymap } from "@codemirror/commands";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Extension } from "@codemirror/state";
import { Decoration, EditorView, keymap, WidgetType } from "@codemirror/view";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Line } from "../engine/protocol.ts";
import { replacement } from "./Editor.tsx";
import { highlighting } from "./highlighting.ts";

/** A line of the diff, or the gap between two hunks. */
type Row = Line | undefined;

class RuleLabel extends WidgetType {
  constructor(readonly names: string) {
    super();
  }

  override eq(other: RuleLabel): boolean {
    return other.names === this.names;
  }

  toDOM(): HTMLElement {
    return Object.assign(document.createElement("span"), {
      className: "rule-label",
      textContent: this.names,
      title: this.names,
    });
  }
}

function annotations(rows: Row[]): Extension {
  let start = 0;
  const decorations = rows.flatMap((row) => {
    const [from, to] = [start, start + (row?.instruction.length ?? 0)];
    start = to + 1;
    const label = row?.rules.length
      ? [Decoration.widget({ widget: new RuleLabel(row.rules.join(", ")), side: 1 }).range(to)]
      : [];
    return [Decoration.line({ class: `line-${row?.change ?? "gap"}` }).range(from), ...label];
  });
  return EditorView.decorations.of(Decoration.set(decorations, true));
}

const annotated = new Compartment();

export function DiffView({ hunks }: { hunks: Line[][] }): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);

  useLayoutEffect(() => {
    const extensions = [
      annotated.of([]),
      highlighting("highlightAssembly"),
      EditorState.readOnly.of(true),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Changes" }),
      keymap.of([...defaultKeymap, ...searchKeymap]),
    ];
    const created = (view.current = new EditorView({ parent: parent.current as HTMLElement, extensions }));
    return () => created.destroy();
  }, []);

  useLayoutEffect(() => {
    const rows = hunks.flatMap((hunk, index): Row[] => (index === 0 ? hunk : [undefined, ...hunk]));
    const text = rows.map((row) => row?.instruction ?? "").join("\n");
    const changes = replacement(view.current?.state.doc.toString() ?? "", text);
    view.current?.dispatch({ changes, effects: annotated.reconfigure(annotations(rows)) });
  }, [hunks]);

  return <div class="editor diff" ref={parent} />;
}
