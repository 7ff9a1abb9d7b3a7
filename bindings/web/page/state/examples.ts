// The gallery, read from the manual: the tutorial's steps and the patches, each with the command that is shown for it.

import tutorial from "../../../../docs/tutorial.md?raw";
import { WELCOME, type Workspace } from "./workspace.ts";

const ROOT = "../../../../";
const FILES = import.meta.glob<string>(["../../../../examples/*/*.{md,rules,spvasm}", "!**/*.test.rules"], {
  query: "?raw",
  import: "default",
  eager: true,
});

export interface Example {
  title: string;
  summary: string;
  workspace: Workspace;
}

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map((match) => match[1] ?? "");
}

function firstSentence(text: string): string {
  return text.split(/(?<=\.)\s/)[0] ?? "";
}

/** The first command of a page that runs the rules gives the modules and the options. */
function workspaceOf(page: string, name: string, text: string, folder = ""): Workspace {
  const [command = ""] = captures(page, /^\$ rewrite (?:apply|check) (.*)/gm);
  const beside = (file: string): [string, string] => [file, FILES[`${ROOT}${folder}/${file}`] ?? ""];
  const assignment = (word: string): [string, string] => {
    const [option = "", ...value] = word.replaceAll("'", "").split("=");
    return [option, value.join("=")];
  };
  return {
    ...WELCOME,
    rules: { name, text, used: captures(text, /^use "(.*\.spvasm)"/gm).map(beside) },
    bundled: captures(command, /-r (builtin:\w+)(?!\S)/g),
    settings: captures(command, /--set ('.*?'|\S+)/g).map(assignment),
    modules: captures(command, /(examples\/\S+\.spvasm)/g).map((path) => ({
      name: path.slice(path.lastIndexOf("/") + 1),
      contents: FILES[ROOT + path] ?? "",
    })),
  };
}

function step(section: string): Example[] {
  const [, name, text] = /```rules\n\/\/ (\S+)\n(.*?)```/s.exec(section) ?? [];
  if (!name || !text) return [];
  const summary = captures(text, /^\/\/\/ (.*)/gm).at(-1) ?? "";
  return [{ title: section.slice(0, section.indexOf("\n")), summary, workspace: workspaceOf(section, name, text) }];
}

function patch([path, text]: [string, string]): Example[] {
  const [, title] = /examples\/(\w+)\/\1\.rules$/.exec(path) ?? [];
  if (!title) return [];
  const folder = `examples/${title}`;
  const workspace = workspaceOf(FILES[`${ROOT}${folder}/README.md`] ?? "", `${title}.rules`, text, folder);
  return [{ title, summary: firstSentence(captures(text, /^\/\/ (.*)/gm).join(" ")), workspace }];
}

export const GALLERY: Record<string, Example[]> = {
  Tutorial: [
    { title: "Welcome", summary: "A peephole optimisation, and a patch with an option.", workspace: WELCOME },
    ...tutorial.split(/^## /m).flatMap(step),
  ],
  Patches: Object.entries(FILES).flatMap(patch),
};
