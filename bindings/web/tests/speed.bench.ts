// Prints the playground's figures for `docs/performance.md`.

import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { compressedSize, type Playground, project, run, test } from "./support.ts";

const KEYSTROKES = 40;

/** The milliseconds from the next key going down until the frame that shows its result has been drawn. */
function nextLatency(page: Page): Promise<number> {
  return page.evaluate(async () => {
    const result = document.querySelector(".result") as Element;
    const { timeStamp } = await new Promise<Event>((done) => addEventListener("keydown", done, { once: true }));
    await new Promise<void>((done) => {
      const observer = new MutationObserver(() => {
        if (result.ariaBusy === "true") return;
        observer.disconnect();
        done();
      });
      observer.observe(result, { attributeFilter: ["aria-busy"] });
    });
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - timeStamp;
  });
}

/** Each keystroke changes a number in a rule, so the rules are compiled and the diff differs. */
async function measure({ page, rules, result }: Playground, title: string): Promise<void> {
  await rules.press("Control+End");
  await page.keyboard.press("Enter");
  await page.keyboard.insertText('rule mark: %f = OpFunction => { OpName(%f, "f0"); }');
  for (let left = 0; left < '"); }'.length; left++) await page.keyboard.press("ArrowLeft");
  const times = [];
  for (let index = 1; index <= KEYSTROKES; index++) {
    await page.keyboard.press("Shift+ArrowLeft");
    const latency = nextLatency(page);
    await page.waitForTimeout(100);
    await page.keyboard.press(String(index % 10));
    times.push(await latency);
  }
  times.sort((a, b) => a - b);
  const size = (await result.locator(".size").first().textContent())?.split(" ")[0];
  console.log(`| ${[title, size, times[KEYSTROKES / 2]?.toFixed(0), times.at(-1)?.toFixed(0)].join(" | ")} |`);
}

test("size and speed", async ({ browser, page, playground }) => {
  const visit = await browser.newPage();
  await visit.goto("./");
  await visit.locator(".line-added").first().waitFor();
  const loaded = await visit.evaluate(() => performance.now());
  await visit.close();
  console.log(`${(compressedSize() / 1e6).toFixed(2)} MB with gzip; the first result after ${loaded.toFixed(0)} ms\n`);

  console.log("| rules and module | instructions | median, ms | slowest, ms |\n|---|--:|--:|--:|");
  const compiled = (path: string): Buffer => {
    const output = test.info().outputPath("shader.spv");
    run("glslang", ["-V", path, "-o", output]);
    return readFileSync(output);
  };
  for (const [name, module] of Object.entries({
    "blur.spvasm": project("examples/blur/blur.spvasm"),
    "surface.spv": compiled("tests/ubershader/surface.comp"),
  })) {
    for (const optimises of [false, true]) {
      await playground.pick("Welcome");
      await playground.open(name, module);
      await page.getByLabel("Optimiser").setChecked(optimises);
      await measure(playground, `the opening rules${optimises ? " and the optimiser" : ""} on \`${name}\``);
    }
  }
  for (const patch of ["remap_bindings", "emulate_int64"]) {
    await playground.pick(patch);
    await measure(playground, `\`${patch}\` on its example`);
  }
});
