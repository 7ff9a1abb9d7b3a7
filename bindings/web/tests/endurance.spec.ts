// What could freeze or crash the page.

import { expect } from "@playwright/test";
import { compressedSize, project, run, test } from "./support.ts";

const WELCOME = project("bindings/web/page/welcome/welcome.spvasm").toString();

/** The welcome module with so many further divisions, each stored. */
function withDivisions(count: number): Buffer {
  const division = (n: number): string =>
    `%v${n} = OpLoad %u32 %pointer\n%q${n} = OpUDiv %u32 %v${n} %eight\nOpStore %pointer %q${n}\n`;
  const text = WELCOME.replace("OpReturn", Array.from({ length: count }, (_, n) => division(n)).join("") + "OpReturn");
  return run("spirv-as", ["--target-env", "vulkan1.1", "-", "-o", "-"], text);
}

test("a runaway rule leaves the page alive, and ends at an edit or a click", async ({ page, playground }) => {
  // Each match stays within the engine's limit of work, so together they take minutes.
  const runaway = "rule spin: OpLoad if any($a * $b < 0 for $a in 0..700 for $b in 0..700) => 0\n";
  await playground.open("long.spv", withDivisions(10_000));
  await playground.write(playground.rules, runaway);
  await expect(playground.button("Stop")).toBeVisible();
  await expect(playground.button("Download .spv")).toBeDisabled();
  await page.keyboard.type("rule b: OpUDi");
  await expect(page.getByRole("option", { name: "OpUDiv" })).toBeVisible();

  await playground.write(playground.rules, runaway);
  await page.reload();
  await playground.button("Stop").click();
  await expect(playground.result).toContainText("You stopped this run");

  await playground.write(playground.rules, `${runaway} `);
  await expect(playground.button("Stop")).toBeVisible();
  await playground.write(playground.rules, "rule add: OpUDiv(%a, %b) => OpIAdd(%a, %b)");
  await expect(playground.result).toContainText("add ×10001");
});

test("rules that never end get the engine's errors", async ({ playground }) => {
  const cases = {
    "never settled": "rule flip repeated: OpUDiv(%a, %b) => OpUDiv(%b, %a)",
    limit: "def up($n) = up($n + 1)\nrule a: OpUDiv if up(0) => 0",
    "nested more than 128 deep": `rule a: OpUDiv => ${"(".repeat(300)}1${")".repeat(300)}`,
    "it is neither bundled nor among the given files": 'use "other"',
  };
  for (const [said, rules] of Object.entries(cases)) {
    await playground.write(playground.rules, rules);
    await expect(playground.report).toContainText(said);
  }
  // This one kills the worker, and another takes over.
  await playground.write(playground.rules, `rule a: OpUDiv => ${"(".repeat(20_000)}1${")".repeat(20_000)}`);
  await expect(playground.result).toContainText("ran out of stack");
  await playground.write(playground.rules, `rule a: OpUDiv(%x, _) => ${"OpNot(".repeat(127)}%x${")".repeat(127)}`);
  await expect(playground.result).toContainText("a ×1");
});

test("a huge module is rewritten whole, though the page shows a part", async ({ page, playground }) => {
  const huge = withDivisions(60_000);
  await playground.open("huge.spv", huge);
  await expect(page.getByText("too large to edit")).toBeVisible();
  await expect(playground.result).toContainText("divide_by_shifting ×60001");
  await expect(playground.result).toContainText("The download is complete");
  const expected = run("rewrite", ["apply", "bindings/web/page/welcome/welcome.rules", "-"], huge);
  expect((await playground.download()).equals(expected)).toBe(true);
});

test("the site stays a small download", () => {
  expect(compressedSize()).toBeLessThanOrEqual(2_500_000);
});
