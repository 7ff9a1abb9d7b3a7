import type { EditorView } from "@codemirror/view";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { reveal } from "./editors/Editor.tsx";
import { useTrial } from "./engine/useTrial.ts";
import { ModulePanel } from "./panels/ModulePanel.tsx";
import { OptionsPanel } from "./panels/OptionsPanel.tsx";
import { Prose } from "./panels/parts.tsx";
import { ReportPanel, type Reveal } from "./panels/ReportPanel.tsx";
import { ResultPanel } from "./panels/ResultPanel.tsx";
import { RulesPanel } from "./panels/RulesPanel.tsx";
import { TopBar } from "./panels/TopBar.tsx";
import { readFiles } from "./state/files.ts";
import { type Session, useWorkspace } from "./state/useWorkspace.ts";

/** The unchanged lines on each side of a change. */
const CONTEXT = { near: 2, whole: 2 ** 31 };

export function App(): JSX.Element {
  const [notice, setNotice] = useState<string>();
  const notify = (problem: unknown): void =>
    setNotice(problem instanceof Error ? problem.message : problem?.toString());
  const session = useWorkspace(notify);
  return (
    <>
      {session && <TopBar {...{ session, notify }} />}
      {notice && (
        <div class="notice" role="alert">
          <p>
            <Prose text={notice} />
          </p>
          <button onClick={() => setNotice(undefined)}>Dismiss</button>
        </div>
      )}
      {session && <Workbench {...{ session, notify }} />}
    </>
  );
}

function Workbench({ session, notify }: { session: Session; notify: (problem: unknown) => void }): JSX.Element {
  const { workspace } = session;
  const [isWhole, setWhole] = useState(false);
  const { outcome, isCurrent } = useTrial(workspace, isWhole ? CONTEXT.whole : CONTEXT.near);
  const current = isCurrent ? outcome?.trial : undefined;
  const [rulesView, moduleView] = [useRef<EditorView>(null), useRef<EditorView>(null)];

  const show: Reveal = (place, file) => {
    if (file === workspace.rules.name) reveal(rulesView.current, place);
    else if (!file || file === workspace.modules[workspace.shown]?.name) reveal(moduleView.current, place);
    else notify(`That place is in \`${file}\`, which is not open.`);
  };
  const onFiles = (files: File[]): void => {
    notify(undefined);
    if (files.length > 0) readFiles(files).then(session.open).catch(notify);
  };
  const isDragging = useDrop(onFiles);

  return (
    <main>
      <div class="column">
        <RulesPanel {...{ session, notify }} trial={current} view={rulesView} />
        <OptionsPanel session={session} trial={outcome?.trial} />
        <ReportPanel trial={outcome?.trial} reveal={show} />
      </div>
      <div class="column">
        <ModulePanel {...{ session, onFiles }} trial={current} view={moduleView} />
        <ResultPanel {...{ outcome, isCurrent, isWhole, setWhole, notify }} />
      </div>
      {isDragging && <div class="drop">Drop a module, the stages of a pipeline, or a .rules file</div>}
    </main>
  );
}

/** Takes files that are dropped anywhere, before an editor can paste them. It tells whether some are being dragged. */
function useDrop(onFiles: (files: File[]) => void): boolean {
  const [isDragging, setDragging] = useState(false);
  useEffect(() => {
    const listener = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      setDragging(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type === "drop") onFiles([...event.dataTransfer.files]);
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, listener, { capture: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return isDragging;
}
