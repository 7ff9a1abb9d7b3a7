// The page gives the same bytes as the command.

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "@playwright/test";
import { filesIn, PROJECT, project, run, test } from "./support.ts";

/** The arguments of the first command that a page shows, without those that say where the result goes. */
function argumentsIn(page: string): string {
  const [, words = ""] = /^\$ rewrite (?:apply|check -r) (.*)/m.exec(page) ?? [];
  return words.replace(/ (-o|--records) \S+| --diff| --validate/g, "");
}

test("for each example of the gallery", async ({ page, playground }, { outputDir }) => {
  mkdirSync(outputDir, { recursive: true });
  symlinkSync(join(PROJECT, "examples"), join(outputDir, "examples"));
  const examples = new Map<string, string>();
  for (const section of project("docs/tutorial.md").toString().split(/^## /m)) {
    const [, text, name] = /```rules\n(\/\/ (\S+)\n.*?)```/s.exec(section) ?? [];
    if (text && name) writeFileSync(join(outputDir, name), text);
    if (text) examples.set(section.split("\n")[0] ?? "", argumentsIn(section));
  }
  const { files } = JSON.parse(run("rewrite", ["list", "builtin:patch", "--format", "json"]).toString()) as {
    files: { name: string }[];
  };
  for (const name of files.map((it) => basename(it.name)))
    examples.set(name, argumentsIn(project(`examples/${name}/README.md`).toString()));
  await expect(page.locator(".examples button")).toHaveCount(examples.size + 1);

  for (const [index, [title, words]] of [...examples].entries()) {
    await test.step(title, async () => {
      // The command writes each result in the form of its input, and only a binary keeps the id bound.
      const binaries = words.replace(/examples\S*\/(\w+)\.spvasm/g, (path, stem: string) => {
        run("rewrite", ["apply", "/dev/null", path, "-o", `${stem}.spv`], "", outputDir);
        return `${stem}.spv`;
      });
      run("bash", ["-c", `mkdir ${index} && rewrite apply ${binaries} -o ${index}/`], "", outputDir);
      await playground.pick(title);
      for (const [stage, output] of filesIn(join(outputDir, String(index))).entries()) {
        if (stage > 0) await page.getByRole("tablist", { name: "Stages" }).getByRole("tab").nth(stage).click();
        expect(await playground.download()).toEqual(readFileSync(output));
      }
    });
  }
});

test("for a sample of the corpus", async ({ page, playground }) => {
  const corpus = process.env.REWRITE_CORPUS;
  test.skip(!corpus, "REWRITE_CORPUS names no folder of real modules");
  const sample = filesIn(corpus ?? "")
    .filter((file) => /\.spv(asm\d*)?$/.test(file))
    .filter((_, index) => index % 15 === 0);
  expect(sample.length).toBeGreaterThan(0);
  await page.getByLabel("Polyfills").check();
  await page.getByLabel("Optimiser").check();
  await page.getByText("built-in options").click();
  await page.getByLabel("fast_math", { exact: true }).check();
  const words =
    "apply bindings/web/page/welcome/welcome.rules -r builtin:polyfill -r builtin:opt --set fast_math=true -o -";
  for (const [index, file] of sample.entries()) {
    await test.step(file, async () => {
      const { status, stdout } = spawnSync("rewrite", [...words.split(" "), file], { cwd: PROJECT });
      await playground.open(`${index}.spv`, readFileSync(file));
      if (status === 0) expect((await playground.download()).equals(stdout)).toBe(true);
      else await expect(playground.button("Download .spv")).toBeDisabled();
    });
  }
});
