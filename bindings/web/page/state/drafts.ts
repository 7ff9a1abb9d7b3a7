// Workspaces in the browser's storage, which is where they survive a reload. IndexedDB has room for large modules, but
// drops a write that is under way when the page goes. That last one is put in localStorage, which writes at once.

import { decode, encode } from "@msgpack/msgpack";
import { del, get, set } from "idb-keyval";
import { fromUint8Array, toUint8Array } from "js-base64";
import { parse } from "valibot";
import { Workspace } from "./workspace.ts";

const RECENT = "rewrite-drafts";
const MOST_KEPT = 100;

const underWay = new Map<string, Workspace>();

addEventListener("pagehide", () => {
  for (const [id, workspace] of underWay) localStorage.setItem(id, fromUint8Array(encode(workspace)));
});

/** The ids of the drafts, from the one that was used last. */
function recent(): string[] {
  return localStorage.getItem(RECENT)?.split(" ") ?? [];
}

export function newId(): string {
  return `rewrite-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
}

/** Makes a draft the one that a new visit opens, and gives the ids of those that are no longer kept. */
function promote(id: string): string[] {
  const ids = [id, ...recent().filter((other) => other !== id)];
  localStorage.setItem(RECENT, ids.slice(0, MOST_KEPT).join(" "));
  return ids.slice(MOST_KEPT);
}

export async function save(id: string, workspace: Workspace): Promise<void> {
  const expired = promote(id);
  underWay.set(id, workspace);
  await set(id, workspace);
  if (underWay.get(id) === workspace) underWay.delete(id);
  localStorage.removeItem(id);
  for (const old of expired) {
    localStorage.removeItem(old);
    await del(old);
  }
}

export async function load(id: string): Promise<Workspace | undefined> {
  const rescued = localStorage.getItem(id);
  const stored = rescued ? decode(toUint8Array(rescued)) : await get<unknown>(id);
  if (!stored) return undefined;
  promote(id);
  return parse(Workspace, stored);
}

export async function loadLatest(): Promise<Workspace | undefined> {
  for (const id of recent()) {
    const workspace = await load(id);
    if (workspace) return workspace;
  }
  return undefined;
}
