// The workspace, and its place in the browser's history. Each entry of that names a draft or has a link, so a reload
// restores it, and Back undoes the opening of an example or a file.

import { useEffect, useRef, useState } from "preact/hooks";
import * as drafts from "./drafts.ts";
import { fromFragment } from "./link.ts";
import { WELCOME, type Workspace } from "./workspace.ts";

export interface Session {
  workspace: Workspace;
  /** It changes when the editors must start afresh. */
  generation: number;
  edit: (change: Partial<Workspace>) => void;
  /** The same in a new entry of the history. */
  open: (change: Partial<Workspace>) => void;
}

const UNSAVED = "This browser won't store your work, so a reload would lose it. Copy a link to keep it.";

export function useWorkspace(notify: (problem: unknown) => void): Session | undefined {
  const [shown, setShown] = useState<{ workspace: Workspace; generation: number }>();
  const latest = useRef({ workspace: WELCOME, generation: 0 });
  // Another tab may have the draft that was loaded, so edits go to a new one.
  const ownDraft = useRef<string | undefined>(undefined);

  const show = (workspace: Workspace, isFresh: boolean): void => {
    latest.current = { workspace, generation: latest.current.generation + Number(isFresh) };
    setShown(latest.current);
  };

  const store = (): void => {
    if (!ownDraft.current || location.hash) {
      ownDraft.current ??= drafts.newId();
      history.replaceState({ draft: ownDraft.current }, "", location.pathname + location.search);
    }
    drafts.save(ownDraft.current, latest.current.workspace).catch(() => notify(UNSAVED));
  };

  useEffect(() => {
    let visits = 0;
    const restore = async (): Promise<void> => {
      const visit = ++visits;
      const workspace = await find().catch(notify);
      if (visit !== visits) return;
      ownDraft.current = undefined;
      show(workspace ?? WELCOME, true);
    };
    void restore();
    addEventListener("popstate", () => void restore());
  }, []);

  return (
    shown && {
      ...shown,
      edit(change) {
        show({ ...latest.current.workspace, ...change }, false);
        store();
      },
      open(change) {
        // The entry that is left needs a draft, unless it has one or a link.
        if (!history.state && !location.hash) store();
        history.pushState(null, "");
        ownDraft.current = undefined;
        show({ ...latest.current.workspace, ...change }, true);
        store();
      },
    }
  );
}

/** What the history's entry holds, or else what was last worked on. */
async function find(): Promise<Workspace | undefined> {
  const draft = (history.state as { draft: string } | null)?.draft;
  // A browser may forbid storage, and the first edit then says so.
  const own = draft ? await drafts.load(draft).catch(() => undefined) : undefined;
  return own ?? (location.hash ? fromFragment(location.hash) : drafts.loadLatest().catch(() => undefined));
}
