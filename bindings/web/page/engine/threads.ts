import { type Remote, wrap } from "comlink";
import wasmUrl from "../../wasm/engine_bg.wasm?url";
import type { Api } from "./worker.ts";

/** Compiled once, so that a new worker is ready at once. */
export const compiled = fetch(wasmUrl).then(async (response) => {
  if (!response.ok) throw new Error(`the engine can't be loaded: ${response.status} ${response.statusText}`);
  return WebAssembly.compile(await response.arrayBuffer());
});

/** Why a call has no result. */
export class Stopped extends Error {}

interface Connection {
  worker: Worker;
  api: Remote<Api>;
  started: Promise<void>;
}

/** A worker that can be stopped in the middle of a call. The next call starts another. */
class Thread {
  #running?: Connection;
  readonly #rejections = new Set<(reason: unknown) => void>();

  call<T>(job: (api: Remote<Api>) => T): Promise<Awaited<T>> {
    const running = (this.#running ??= this.#start());
    return new Promise((resolve, reject) => {
      this.#rejections.add(reject);
      running.started
        .then(async (): Promise<Awaited<T>> => await job(running.api))
        // After a trap, the engine's memory can't be trusted.
        .then(resolve, (error: unknown) => running === this.#running && this.stop(error))
        .finally(() => this.#rejections.delete(reject));
    });
  }

  stop(reason: unknown = new Stopped()): void {
    this.#running?.worker.terminate();
    this.#running = undefined;
    this.#rejections.forEach((reject) => reject(reason));
    this.#rejections.clear();
  }

  #start(): Connection {
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    worker.onerror = () => this.stop(new Error("the engine can't be started"));
    const api = wrap<Api>(worker);
    return { worker, api, started: compiled.then((module) => api.start(module)) };
  }
}

/** For the rules, which may take long. */
export const running = new Thread();
/** For the editors, which must not wait for those. */
export const editing = new Thread();
