// Runs the rules whenever the workspace changes. Only the latest state waits for its turn.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Workspace } from "../state/workspace.ts";
import type { Trial } from "./protocol.ts";
import { running, Stopped } from "./threads.ts";

/** How long an outdated run may go on, in milliseconds. To start a new worker costs more than most runs take. */
const PATIENCE = 200;

export interface Outcome {
  workspace: Workspace;
  context: number;
  trial?: Trial;
  /** Why there is no trial. */
  failure?: string;
}

export function useTrial(workspace: Workspace, context: number): { outcome?: Outcome; isCurrent: boolean } {
  const [outcome, setOutcome] = useState<Outcome>();
  const previous = useRef<Promise<void>>(Promise.resolve());

  useLayoutEffect(() => {
    let [isOutdated, isRunning] = [false, false];
    previous.current = previous.current.then(async () => {
      if (isOutdated) return;
      isRunning = true;
      await running
        .call((engine) => engine.run(workspace, context))
        .then(
          (trial) => setOutcome({ workspace, context, trial }),
          (error: unknown) => isOutdated || setOutcome({ workspace, context, failure: explain(error) }),
        );
      isRunning = false;
    });
    return () => {
      isOutdated = true;
      setTimeout(() => isRunning && running.stop(), PATIENCE);
    };
  }, [workspace, context]);

  return { outcome, isCurrent: outcome?.workspace === workspace && outcome.context === context };
}

function explain(error: unknown): string {
  if (error instanceof Stopped) return "You stopped this run. Any edit starts another.";
  const { name, message } = error as Error;
  if (name === "RangeError") return "The engine ran out of stack. Terms in rules may be nested at most 128 deep.";
  if (name === "RuntimeError") return `The engine ran out of memory or failed (${message}). Please try the command.`;
  return message;
}
