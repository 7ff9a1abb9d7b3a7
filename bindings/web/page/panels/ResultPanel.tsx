import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { DiffView } from "../editors/DiffView.tsx";
import type { Size, Trial } from "../engine/protocol.ts";
import { compiled, editing, running } from "../engine/threads.ts";
import type { Outcome } from "../engine/useTrial.ts";
import { download } from "../state/files.ts";
import { Checkbox, counted, Placeholder, Prose } from "./parts.tsx";

/** After so many milliseconds a run shows as one, and may be stopped. */
const NOTICEABLE = 400;

interface Props {
  outcome: Outcome | undefined;
  isCurrent: boolean;
  isWhole: boolean;
  setWhole: (isWhole: boolean) => void;
  notify: (problem: unknown) => void;
}

export function ResultPanel({ outcome, isCurrent, isWhole, setWhole, notify }: Props): JSX.Element {
  const [isSlow, setSlow] = useState(false);
  const [isLoaded, setLoaded] = useState(false);
  // If the engine can't be loaded, the outcome says so.
  useEffect(
    () =>
      void compiled.then(
        () => setLoaded(true),
        () => false,
      ),
    [],
  );
  useEffect(() => {
    setSlow(false);
    const timer = isCurrent || !isLoaded ? undefined : setTimeout(() => setSlow(true), NOTICEABLE);
    return () => clearTimeout(timer);
  }, [isCurrent, isLoaded, outcome]);

  const { trial, workspace } = outcome ?? {};
  const module = trial?.applied?.module;
  const stem = `${workspace?.modules[workspace.shown]?.name.replace(/\.\w+$/, "") ?? ""}.rewritten`;
  const downloadText = async (binary: Uint8Array): Promise<void> =>
    download(`${stem}.spvasm`, await editing.call((engine) => engine.disassemble(binary)));
  // An outdated result must never be saved.
  const isDisabled = !module || !isCurrent;

  return (
    <section class="panel result" aria-label="Result" aria-busy={!isCurrent}>
      <header>
        <h2>Result</h2>
        <span class="file" />
        <Checkbox
          label="Unchanged lines"
          title="Show the whole module around the changes"
          checked={isWhole}
          onChange={setWhole}
        />
        <button disabled={isDisabled} onClick={() => module && void downloadText(module).catch(notify)}>
          Download assembly
        </button>
        <button class="primary" disabled={isDisabled} onClick={() => module && download(`${stem}.spv`, module)}>
          Download .spv
        </button>
      </header>
      {isSlow && !isCurrent ? (
        <div class="summary" role="status">
          <span class="spinner" /> Running… <button onClick={() => running.stop()}>Stop</button>
        </div>
      ) : (
        trial?.sizes && <Summary trial={trial} sizes={trial.sizes} />
      )}
      {trial?.hunks.length ? (
        <DiffView hunks={trial.hunks} />
      ) : (
        <Placeholder>{outcome ? absence(outcome) : !isLoaded && "Loading the engine…"}</Placeholder>
      )}
      {!!trial?.omitted.lines && (
        <footer>The diff has {counted(trial.omitted.lines, "more line")}. The download is complete.</footer>
      )}
    </section>
  );
}

/** Why there is no diff. */
function absence(outcome: Outcome): JSX.Element {
  if (!outcome.trial) return <>{outcome.failure}</>;
  const error = outcome.trial.problems.find((it) => it.isError);
  if (!error) return <>The module is unchanged.</>;
  return (
    <p>
      <strong>No result.</strong> <Prose text={error.message} />
    </p>
  );
}

function Summary({ trial: { applied }, sizes: [before, after] }: { trial: Trial; sizes: [Size, Size] }): JSX.Element {
  const change = (unit: keyof Size): JSX.Element => (
    <span class="size">
      {before[unit].toLocaleString("en")} → <strong>{after[unit].toLocaleString("en")}</strong> {unit}
    </span>
  );
  const fired = Object.entries(applied?.fired ?? {}).toSorted((a, b) => b[1] - a[1]);
  return (
    <div class="summary" role="status">
      {!applied && <span class="chip error">refused</span>}
      {change("instructions")}
      {change("bytes")}
      {fired.map(([rule, count]) => (
        <span class="chip">
          {rule} <strong>×{count}</strong>
        </span>
      ))}
    </div>
  );
}
