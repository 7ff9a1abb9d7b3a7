import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import type { JSX, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Place } from "../engine/protocol.ts";

interface Props {
  label: string;
  /** Only the first counts: give the editor a new `key` for another text. */
  text: string;
  language: Extension;
  /** While there are none for the present text, the old ones move along with it. */
  diagnostics: Diagnostic[] | undefined;
  view: RefObject<EditorView | null>;
  onChange: (text: string) => void;
}

/** Tab is left to the browser, so that the keyboard is never trapped. */
export function Editor({ label, text, language, diagnostics, view, onChange }: Props): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  const listener = useRef(onChange);
  listener.current = onChange;

  useLayoutEffect(() => {
    const created = new EditorView({
      parent: parent.current as HTMLElement,
      doc: text,
      extensions: [
        language,
        lineNumbers(),
        history(),
        bracketMatching(),
        highlightSpecialChars(),
        highlightSelectionMatches(),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.updateListener.of((update) => update.docChanged && listener.current(update.state.doc.toString())),
      ],
    });
    view.current = created;
    return () => created.destroy();
  }, []);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || !diagnostics) return;
    editor.dispatch(
      setDiagnostics(
        editor.state,
        diagnostics.filter((it) => it.to <= editor.state.doc.length),
      ),
    );
  }, [diagnostics]);

  return <div class="editor" ref={parent} />;
}

/** Selects a place, and gives the editor the keyboard. */
export function reveal(view: EditorView | null, { from, to }: Place): void {
  if (!view || to > view.state.doc.length) return;
  view.dispatch({ selection: { anchor: from, head: to }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
  view.focus();
}

/** Changes only what lies between the common start and end, so that the cursor and the colours stay. */
export function replacement(old: string, text: string): Place & { insert: string } {
  const most = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === text[start]) start++;
  while (start + end < most && old.at(-1 - end) === text.at(-1 - end)) end++;
  return { from: start, to: old.length - end, insert: text.slice(start, text.length - end) };
}
