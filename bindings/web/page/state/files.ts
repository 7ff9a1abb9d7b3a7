// Files that come in, and files that go out.

import { editing } from "../engine/threads.ts";
import type { ModuleFile, Workspace } from "./workspace.ts";

/** WebAssembly has 4 GiB, and a run takes many times the size of its module. */
const MOST_MEBIBYTES = 32;

/** Rule files replace the rules, and other files the modules. If one is refused, none is taken. */
export async function readFiles(files: File[]): Promise<Partial<Workspace>> {
  const [ruleFiles, modules]: [[string, string][], ModuleFile[]] = [[], []];
  for (const file of files) {
    const { name } = file;
    if (file.size > MOST_MEBIBYTES << 20) {
      throw new Error(`can't read \`${name}\`: it is larger than the playground's limit of ${MOST_MEBIBYTES} MiB`);
    }
    const bytes = new Uint8Array(await file.arrayBuffer());
    if (/\.rules$/i.test(name)) {
      ruleFiles.push([name, await editing.call((it) => it.decode(bytes))]);
      continue;
    }
    const opened = await editing.call((it) => it.open(name, bytes));
    if ("refusal" in opened) throw new Error([opened.refusal.message, opened.refusal.help].join("\n").trim());
    // The places of errors must be those of the editor's text, whose lines end in line feeds.
    modules.push({ name, contents: opened.isRead ? bytes : opened.text.replaceAll("\r\n", "\n") });
  }
  const [first, ...used] = ruleFiles;
  return {
    ...(first && { rules: { name: first[0], text: first[1].replaceAll("\r\n", "\n"), used }, settings: [] }),
    ...(modules.length > 0 && { modules, shown: 0 }),
  };
}

export function download(name: string, contents: BlobPart): void {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
