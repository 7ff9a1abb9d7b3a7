import type { EditorView } from "@codemirror/view";
import type { JSX, RefObject } from "preact";
import { useMemo } from "preact/hooks";
import { inRules } from "../editors/diagnostics.ts";
import { Editor } from "../editors/Editor.tsx";
import { format, rulesLanguage } from "../editors/rules.tsx";
import type { Trial } from "../engine/protocol.ts";
import { download } from "../state/files.ts";
import type { Session } from "../state/useWorkspace.ts";

interface Props {
  session: Session;
  /** That of the present text, once there is one. */
  trial: Trial | undefined;
  view: RefObject<EditorView | null>;
  notify: (problem: unknown) => void;
}

export function RulesPanel({ session: { workspace, generation, edit }, trial, view, notify }: Props): JSX.Element {
  const { rules } = workspace;
  const language = useMemo(() => rulesLanguage(rules), [generation]);
  const diagnostics = useMemo(() => trial && inRules(trial, rules.name), [trial]);
  const layOut = async (): Promise<void> => {
    if (view.current && !(await format(view.current)))
      notify("The rules can't be formatted while they have a syntax error.");
  };
  return (
    <section class="panel rules" aria-label="Rules">
      <header>
        <h2>Rules</h2>
        <span class="file">{[rules.name, ...rules.used.map(([name]) => name)].join(" + ")}</span>
        <button onClick={() => void layOut().catch(notify)}>Format</button>
        <button onClick={() => download(rules.name, rules.text)}>Save</button>
      </header>
      <Editor
        key={generation}
        label="Rules"
        text={rules.text}
        {...{ language, diagnostics, view }}
        onChange={(text) => edit({ rules: { ...rules, text } })}
      />
    </section>
  );
}
