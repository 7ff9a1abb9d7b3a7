import { EditorState } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import type { JSX, RefObject } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { inModule } from "../editors/diagnostics.ts";
import { Editor } from "../editors/Editor.tsx";
import { highlighting } from "../editors/highlighting.ts";
import type { Opened, Trial } from "../engine/protocol.ts";
import { editing } from "../engine/threads.ts";
import type { Session } from "../state/useWorkspace.ts";
import type { ModuleFile } from "../state/workspace.ts";
import { Placeholder, Tabs } from "./parts.tsx";

const ASSEMBLY = [
  highlighting("highlightAssembly"),
  EditorState.languageData.of(() => [{ commentTokens: { line: ";" } }]),
];

interface Props {
  session: Session;
  /** That of the present text, once there is one. */
  trial: Trial | undefined;
  view: RefObject<EditorView | null>;
  onFiles: (files: File[]) => void;
}

export function ModulePanel({ session: { workspace, generation, edit }, trial, view, onFiles }: Props): JSX.Element {
  const { modules, shown } = workspace;
  const module = modules[shown] as ModuleFile;
  const picker = useRef<HTMLInputElement>(null);
  const pick = (input: HTMLInputElement): void => {
    onFiles([...(input.files ?? [])]);
    // Otherwise the same file can't be picked again.
    input.value = "";
  };
  return (
    <section class="panel module" aria-label="Module">
      <header>
        <h2>Module</h2>
        {modules.length > 1 ? (
          <Tabs
            label="Stages"
            tabs={modules.map((it) => it.name)}
            selected={shown}
            onSelect={(shown) => edit({ shown })}
          />
        ) : (
          <span class="file">{module.name}</span>
        )}
        <button
          title="A .spv binary, assembly or rules. You can also drop files anywhere."
          onClick={() => picker.current?.click()}
        >
          Open file…
        </button>
        <input ref={picker} type="file" multiple hidden onChange={(event) => pick(event.currentTarget)} />
      </header>
      <ModuleText
        key={`${generation} ${shown}`}
        {...{ module, trial, view }}
        onChange={(changed) => edit({ modules: modules.with(shown, changed) })}
      />
    </section>
  );
}

type TextProps = Pick<Props, "trial" | "view"> & { module: ModuleFile; onChange: (module: ModuleFile) => void };

function ModuleText({ module, trial, view, onChange }: TextProps): JSX.Element {
  const { name, contents } = module;
  const [opened, setOpened] = useState<Opened | Error>();
  const diagnostics = useMemo(() => trial && inModule(trial, name), [trial]);
  useEffect(() => {
    if (typeof contents !== "string") editing.call((engine) => engine.open(name, contents)).then(setOpened, setOpened);
  }, []);

  const text = typeof contents === "string" ? contents : opened && "text" in opened ? opened.text : undefined;
  if (typeof text === "string") {
    const isDisassembly = module.isDisassembly ?? (!!opened && "isDisassembly" in opened);
    const change = (contents: string): void => onChange({ name, contents, isDisassembly });
    return <Editor label="Module" language={ASSEMBLY} {...{ text, diagnostics, view }} onChange={change} />;
  }
  if (text === null) return <Placeholder>This module is too large to edit, but the rules run on it.</Placeholder>;
  return <Placeholder>{opened ? "This file can't be shown." : "Reading…"}</Placeholder>;
}
