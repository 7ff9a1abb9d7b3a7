import type { Finding, Problem } from "./types.ts";

/** Where the cause of an error lies. `"refused"` means that a check has failed, or a rule could not finish. */
export type ErrorKind = "rules" | "options" | "module" | "refused" | "internal";

/** A job could not be done. The message is what the command would print. */
export class RewriteError extends Error {
  override readonly name = "RewriteError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    /** Each mistake by itself: all those in the rules, or else the one cause. */
    readonly problems: Problem[] = [],
    /** Those for which a module is refused, and the warnings beside them. */
    readonly findings: Finding[] = [],
  ) {
    super(message);
  }
}

/** WebAssembly can't unwind, so after a trap the engine's memory can't be trusted. */
let trap: RewriteError | undefined;

/** Calls the engine, which throws the arguments of a `RewriteError`. The values come ready. */
export function guarded<A extends unknown[]>(call: (...values: A) => unknown, ...values: A): unknown {
  if (trap) throw trap;
  try {
    return call(...values);
  } catch (thrown) {
    if (thrown instanceof WebAssembly.RuntimeError || thrown instanceof RangeError) {
      trap = new RewriteError(
        "internal",
        `the engine ran out of stack or memory, or failed, and has stopped: ${thrown.message}`,
      );
      throw trap;
    }
    throw Array.isArray(thrown) ? new RewriteError(...(thrown as ConstructorParameters<typeof RewriteError>)) : thrown;
  }
}
