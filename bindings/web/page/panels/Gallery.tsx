import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { GALLERY } from "../state/examples.ts";
import type { Workspace } from "../state/workspace.ts";
import { Prose } from "./parts.tsx";

/** A button, and the dialog that it opens. */
export function Gallery({ onPick }: { onPick: (workspace: Workspace) => void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => dialog.current?.close();
  const pick = (workspace: Workspace): void => {
    close();
    onPick(workspace);
  };
  return (
    <>
      <button class="primary" onClick={() => dialog.current?.showModal()}>
        Examples
      </button>
      <dialog ref={dialog} aria-label="Examples" onClick={(event) => event.target === dialog.current && close()}>
        <header>
          <h2>Examples</h2>
          <span class="file">Your browser's Back button returns to what you have now.</span>
          <button onClick={close}>Close</button>
        </header>
        <div class="scrolling">
          {Object.entries(GALLERY).map(([group, examples]) => (
            <section aria-label={group}>
              <h3>{group}</h3>
              <div class="examples">
                {examples.map(({ title, summary, workspace }) => (
                  <button onClick={() => pick(workspace)}>
                    <strong>{title}</strong>
                    <span>
                      <Prose text={summary} />
                    </span>
                  </button>
                ))}
              </div>
            </section>
          ))}
        </div>
      </dialog>
    </>
  );
}
